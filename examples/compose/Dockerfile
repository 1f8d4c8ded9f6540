FROM busybox
ARG REVISION
WORKDIR /www
RUN echo "$REVISION" > healthz
# The trap is there because a container's first process would otherwise ignore `docker stop`.
CMD ["/bin/sh", "-c", "trap exit TERM; httpd -f -p 127.0.0.1:$PORT & wait $!"]

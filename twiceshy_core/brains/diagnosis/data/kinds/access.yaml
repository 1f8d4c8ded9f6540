# Secrets, configuration, permissions and networks. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

secret_missing:
  means: A secret that the new revision needs has not been supplied.
  tools: Kubernetes, ECS, Secrets Manager, Vault, Rails, Docker
  checked: Kubernetes (quoted in public)
  rules_out: [slow_start, timed_out, crash, resource_missing]
  hints: "secret, vault, api key, decrypt"
  patterns: |
    secrets? .*(not found|does not exist|is missing)|couldn't find key .* in secret|non-existent secret|can't find the specified secret
    (unable|failed) to (pull|retrieve|fetch|read|load) secret|no (secret|value) (exists|found) at|missing .*(secret|api[ _]key|credential|encryption key)
    (_key|_secret|_token|_password|_dsn)\b.*(not set|unset|missing|required|undefined|not defined|empty)|keyerror.*(_key|_secret|_token|_password)\b
    secretnotfound|secretsyncederror|key ?vault reference.*(fail|not |unable)|master[ _.]key.*(missing|not exist|not found)|no application encryption key|secret .*(has no|marked for deletion)
  steps:
    - {does: $supply, to: $secrets, never: "rotate, revoke, cache key, policy", only_if_named: $registry_login}
    - {does: $supply, to: $config, only_if_named: $registry_login, weak: true}

config_missing:
  means: A setting that the new revision needs has not been supplied.
  tools: Kubernetes, Spring, Django, pydantic, Rails, Node.js, .NET, SSM, Consul
  checked: Kubernetes (quoted in public)
  rules_out: [slow_start, timed_out, crash, resource_missing]
  hints: "config, configuration, env, environment variable, setting"
  patterns: |
    configmaps? .*not found|couldn't find key|createcontainerconfigerror|could not resolve placeholder|improperlyconfigured|parameternotfound
    (env(ironment)?[ _-]?var\w*|setting|config\w*|property|parameter)\b.*(not set|unset|missing|is required|not defined|undefined|not found|must be set)
    (missing|required|undefined|unset) (required |mandatory )?(env|config|setting|propert|key)|key not found: |optionsvalidationexception
    validation errors? for \w*(settings|config)|keyerror: ['"][a-z0-9]+_[a-z0-9_]+['"]|unbound variable|environment ?files?\b.*no such|env file .*not found|no value for|undefined variable|failed to bind properties|invalid ssm param
    (\.env|\.ya?ml|\.conf|\.toml|\.properties|\.ini)\b.*no such file|no such file.*(\.env|\.ya?ml|\.conf|\.toml|\.properties|\.ini)\b
    no such file.*\b(config|conf|settings)\w*[/.]|\b(config|conf|settings)\w*[/.]\S+ no such file
  steps:
    - {does: $supply, to: "$config, $secrets", never: "rotate, revoke, cache key", only_if_named: $registry_login}
    - {does: "$invalidate, $rebuild", to: "config cache, cached config, configuration cache", after: deploy}

credentials_expired:
  means: A login or token has expired or been replaced.
  tools: Docker, ECR, AWS STS, Google Cloud, Azure, Vault, kubectl
  checked: ECR (quoted in public)
  rules_out: [slow_start, timed_out, artifact_missing, image_not_pulled]
  hints: "token, credential, expired, auth, authentication, login"
  patterns: |
    (token|credentials?|session|lease|password|login|ticket)\b.* expired|expired ?_?(token|credential)|invalid_grant|reauthenticat|aadsts
    no basic auth credentials|(pull|push|registry).*\b40[13]\b|provide credentials|authentication required|pull access denied|unauthorized|unauthenticated|must be logged in|docker login
    authentication failed|bad credentials|invalid (api key|token)|unable to locate credentials
    permission denied \(publickey|token (is|was) (invalid|revoked)|invalidclienttokenid|password has expired|token.* has been revoked|sso session
  steps:
    - &renew_login
      does: $renew
      to: token, credential, login, session, password, pull secret, auth, lease, kubeconfig, sts, oidc, role, secret, dockerconfigjson, regcred
      sure: ssh agent, deploy key, assume role, log in, login, logs into, kubeconfig, regcred, pull secret, sign in, authenticate, reauthenticate, re authenticate

database_login_refused:
  means: The database refused the password.
  tools: PostgreSQL, MySQL, SQL Server, Oracle, Redis
  checked: PostgreSQL (quoted in public)
  rules_out: [slow_start, timed_out, credentials_expired, access_denied]
  patterns: |
    (password|pam) authentication failed|access denied for user|login failed for user|wrongpass|ora-28001|ora-01017
  steps:
    - {<<: *renew_login, only_if_named: $registry_login}

access_denied:
  means: The platform denied an action to this identity.
  clarity: 2
  tools: AWS IAM, Google Cloud IAM, Azure, Kubernetes RBAC, Vault, Kafka
  checked: AWS IAM (quoted in public)
  rules_out: [slow_start, timed_out]
  hints: "forbidden, denied, permission, iam, rbac"
  patterns: |
    accessdenied|access denied|not authorized to|is forbidden: user|permission[_ ]denied|authorization ?(failed|exception)|does not have .*(permission|access)
    unauthorizedoperation|cannot be assumed|unable to assume|role .*(not propagated|invalid for)|noperm
  steps:
    - {does: "$allow, create, propagate", to: $permissions}

file_permissions:
  means: The process may not use a file or directory.
  tools: Linux
  checked: Python 3.11 (captured)
  patterns: |
    eacces|permissionerror|/\S{1,120}: permission denied|not writ(e)?able|failed to open stream: permission denied
    read-only file system
  steps:
    - {does: "fix, set, reset, give, make, restore, hand, change", to: "ownership, owner, permission, writable, mode", sure: "remount, chown, chmod, restorecon, setfacl"}

certificate_invalid:
  means: A certificate has expired, is not issued yet or does not cover the name.
  tools: OpenSSL, Go, Java, curl, cert-manager, ACM
  checked: Go (quoted in public)
  hints: "certificate, cert, tls, ssl, x509"
  patterns: |
    certificate.* (expired|not yet valid|not ready|is valid for|not valid for|pending|not (been )?issued|doesn't match|does not match)|cert_has_expired
    no alternative certificate subject|hostname mismatch|altname|pending_validation|fake certificate|certificateexpired|bad certificate|secret "\S*tls\S*" not found
    cannot load certificate|(\.crt|\.pem|certificate)\b.*(no such file|not found|does not exist)|no certificate (available|found)|unrecognized name
  steps:
    - {does: "$renew, $supply", to: "$certificates, acm, mtls, keystore, pem, pki, key pair, chain, pfx", sure: "acme, certbot, lego, letsencrypt, dehydrated, cmctl, encrypt certificate"}

certificate_untrusted:
  means: The client does not trust the authority that signed a certificate.
  tools: OpenSSL, Go, Java, OpenSSH
  checked: Go (quoted in public)
  patterns: |
    unknown authority|unable to (get local issuer|verify the first)|pkix path|self[- ]signed cert|certificate[_ ]verify[_ ]failed|unknown ca\b|host key verification failed
  steps:
    - {does: "$supply, $renew", to: "ca, trust, truststore, root, authority, bundle, known hosts, host key, $certificates"}

name_unknown:
  means: A host name does not resolve.
  nature: passing
  tools: Go, curl, Node.js, Python, Java
  checked: PostgreSQL (quoted in public)
  hints: "dns, resolve, hostname"
  patterns: |
    no such host|nxdomain|could not (resolve|translate) host|\benotfound|name or service not known|unknownhostexception|host not found in upstream
  steps:
    - {does: "$supply, point", to: "$dns, record, hostname, host name, resolve, zone, domain, service discovery"}

unreachable:
  means: A service that this one needs cannot be reached.
  nature: passing
  clarity: 2
  tools: PostgreSQL, Prisma, Go, Node.js, Envoy, Vault
  checked: PostgreSQL (quoted in public)
  hints: "unreachable, firewall, refused, cannot connect, could not connect"
  patterns: |
    no pg_hba.conf entry|not allowed to (access|connect)|ip .*(not (in the )?(allow|white)|blocked)|can't reach database|connect(ion)? ?time(d )?out
    (dial tcp|connect to|connection to).*(timeout|timed out|refused)|econnrefused|vault is sealed
  steps:
    - {does: $allow, to: "firewall, security group, allowlist, whitelist, network policy, egress, ingress rule, authorized networks, ip, pg_hba, cidr, allowed list, allow list, address, nsg, access list, trusted sources"}
    - {does: "open, start, establish, connect, bring up, forward, join", to: "proxy, ssh, ssm, iap, vpc, private network", sure: "unseal, tunnel, bastion, jump host, vpn, port forward, wireguard, tailscale"}
    - {does: "wait, until", to: "accept connections, reachable, sidecar, database, proxy, listening"}

signing_key_unknown:
  means: A token or record was signed or encrypted with a key that the reader does not have.
  tools: JWT libraries, Rails, Laravel
  checked: PyJWT (quoted in public)
  patterns: |
    jwks|\bkid\b.*(not found|unknown|no match)|(no|unknown|unable to find)( a)? (signing |matching )?key.*\b(kid|id|matches)\b|unknown (kid|key id|key version)
    not found in the key ring|idx1050[13]|no key (found|matches)
  steps:
    - {does: $supply, to: "signing key, public key, key set, keyring, key ring, encryption key, data protection, verification key", sure: jwks, never: revoke}

clock_skew:
  means: A machine's clock is wrong.
  tools: AWS, JWT libraries, Kerberos
  checked: S3 (quoted in public)
  rules_out: [credentials_expired]
  patterns: |
    clock skew|requesttimetooskewed|signature (expired|not yet current)|used before issued|not valid yet|issued in the future|clock.* (drift|ahead|behind)
  steps:
    - {does: "sync, step, set, correct", to: "clock, time", sure: "ntp, chrony, chronyc, ntpdate"}

login_page:
  means: The check was sent to another page, probably a login, so it says nothing about the new revision.
  nature: person
  clarity: 2
  at: [smoke]
  tools: twiceshy
  patterns: |
    answered 30[1237]|<title>.*(sign|log) ?in

resource_missing:
  means: Something that the release refers to has not been created.
  clarity: 2
  tools: Kubernetes, AWS, Google Cloud, Docker, PostgreSQL
  checked: S3 (quoted in public)
  rules_out: [slow_start, timed_out]
  patterns: |
    (namespaces?|serviceaccounts?|persistentvolumeclaims?|storageclass|network|volume|bucket|log group|database|schema|role|keyspace|directory|collection)\b.*(not found|does not exist|could not be found)
    nosuchbucket|resourcenotfound|unknown database|no export named|unbound immediate|service_disabled|has not been used in project
  steps:
    - {does: $create, sure: "terraform apply, infrastructure"}
    - {does: $create, to: "manifest, binding, prerequisite, resource, base stack, shared stack, foundation, terraform", weak: true}

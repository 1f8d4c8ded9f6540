# Brokers, search engines and key-value stores. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

channel_missing:
  means: A topic, queue or stream that the new revision uses has not been created.
  tools: Kafka, RabbitMQ, SQS, Pub/Sub, NATS, Redis
  checked: RabbitMQ (quoted in public)
  rules_out: [slow_start, timed_out, crash, resource_missing, step_needs_new_code]
  hints: "topic, queue, exchange, subscription, kafka, amqp"
  patterns: |
    unknown_?topic|unknown topic|not present in metadata|missingsourcetopic|not_found - no (queue|exchange)|nonexistentqueue|queuedoesnotexist|nogroup
    (topic|queue|exchange|subscription|stream)s?\b.*(not found|does not exist|not present|not available|missing)
  steps:
    - {does: "$supply", to: "topic, queue, exchange, binding, subscription, stream, topology, consumer group, broker, kafka, rabbitmq, vhost, sqs, sns, pubsub, pub sub, jetstream, nats, kinesis, service bus", never: "purge, drain, pause, offset"}

queue_declared_differently:
  means: A queue exists with other arguments than the new revision declares.
  tools: RabbitMQ
  checked: RabbitMQ (quoted in public)
  patterns: |
    inequivalent arg
  steps:
    - {does: "recreate, redeclare, migrate, replace, delete", to: "queue, exchange, topology", never: "purge, dead letter queue"}

message_schema_missing:
  means: The schema of a message has not been registered.
  tools: Confluent Schema Registry
  checked: Confluent Schema Registry (quoted in public)
  rules_out: [stale_cached_objects, resource_missing, crash]
  hints: "avro, schema registry, protobuf"
  patterns: |
    subject .*not found|schema not found|error code: 4040[13]|error retrieving (avro|protobuf|json) schema|schema .*not registered
  steps:
    - {does: $supply, to: "schema, avro, avsc, protobuf, proto, subject, contract", sure: schema registry}

message_schema_incompatible:
  means: The new message schema is incompatible with the ones in use.
  nature: person
  tools: Confluent Schema Registry
  checked: Confluent Schema Registry (quoted in public)
  patterns: |
    incompatible with an earlier schema|reader_field_missing_default

old_messages_waiting:
  means: Messages or jobs from the previous revision are still waiting.
  clarity: 2
  tools: Kafka, Sidekiq, Celery, RabbitMQ
  checked: Kafka (quoted in public)
  hints: "lag, backlog, unprocessed"
  patterns: |
    consumer (group )?lag|\blag\W{1,3}\d{3}|backlog|(queue|outbox).* not (empty|drained)|(messages|jobs|events|tasks) .*(remain|pending|unprocessed|in flight|still|enqueued)
    unknown magic byte|(old|legacy|previous|unsupported) (message|payload|job|event) ?(format|version)?|unacked
  measurements: |
    (queue|outbox).*(depth|length|size|messages|waiting)\W{1,3}\d{4}
  steps:
    - {does: "drain, work off, finish, process, consume", to: "queue, lag, backlog, consumer, message, job, outbox, offset, in flight, empty", never: "purge, delete"}

consumers_active:
  means: The change needs the consumer group to be idle.
  tools: Kafka, RabbitMQ
  checked: Kafka (quoted in public)
  patterns: |
    group .*is inactive|groupnotempty|non_empty_group|group .*(is active|active members)|in exclusive use|resource_locked|inconsistent_?group_?protocol
  steps:
    - {does: $pause, to: "consumer, worker, subscriber, listener, connector, group, kafka, processor, deployment, replica, pod", any_pause: true}

consumer_too_slow:
  means: A consumer took too long over one batch and lost its place.
  tools: Kafka, RabbitMQ
  checked: Kafka (source)
  patterns: |
    max\.poll\.|commitfailedexception|poll timeout has expired|maximum poll interval|delivery acknowledgement .*timed out
  params:
    - {move: down, does: "$load, records, prefetch, messages", to: "poll, fetch, consumer, batch", never: $time}
    - {move: up, does: "$time, interval", to: "poll, consumer, ack"}

search_index_behind:
  means: The search index is missing, or lacks a field that the new revision uses.
  tools: Elasticsearch, OpenSearch, Solr, Meilisearch, MongoDB, DynamoDB, Firestore
  checked: Elasticsearch (quoted in public)
  rules_out: [slow_start, crash, resource_missing, step_needs_new_code]
  hints: "elasticsearch, opensearch, solr, meilisearch, typesense, algolia, mapping"
  patterns: |
    index_?not_?found|no such index|no mapping found|strict_dynamic_mapping|mapper_parsing|mapper \[.*cannot be changed|undefined field|fielddata is disabled
    is not (filterable|sortable)|alias.* (missing|not found)|no write index|index .*(not found|does not exist)|failed to find (nested object|geo|field)|analyzer .*not (found|been)
    requires an index|does not have the specified index|index required|not correspond to an existing index|unable to find index
    \b0 (of \d+ )?documents|documents indexed|collection .*not (found|loaded)|no such (core|collection)|unknown index name|text index required
  steps:
    - {does: "$rebuild, $supply, point, swap, switch", to: "$search, index, indexes, indices, mapping, alias, template, gsi, filterable, configset", sure: reindex, never: "invalid, postgres, statistics"}

search_index_blocked:
  means: The search index is blocked for writes, or is open when it must be closed.
  tools: Elasticsearch, OpenSearch
  checked: Elasticsearch (quoted in public)
  patterns: |
    cluster_?block_?exception|read[-_]only[-_]allow[-_]delete|index_closed_exception|non dynamic settings
  steps:
    - {does: "$release, open, close, reopen", to: "block, index, indices", sure: "read_only_allow_delete, write block", never: "rebuild, reindex"}

shards_unsettled:
  means: The search cluster is still moving or recovering shards.
  nature: passing
  tools: Elasticsearch, OpenSearch
  checked: Elasticsearch (quoted in public)
  patterns: |
    unavailable_?shards|no_?shard_?available|primary shard is not active|(status|health)\W{1,4}(is )?(red|yellow)|all shards failed|(relocating|unassigned|initializing)[ _]shards
  steps:
    - {does: "reroute, allocate", to: "green, shard, cluster health, relocation, yellow"}

store_full:
  means: The key-value store has reached its memory limit.
  tools: Redis
  checked: Redis (quoted in public)
  rules_out: [out_of_memory]
  patterns: |
    oom command not allowed|maxmemory
    command not allowed when used memory
  steps:
    - {does: "$remove, $grow", to: "$redis, key, cache"}
  params:
    - {move: up, does: $memory, to: "$redis, cache"}
    - {move: other, sure: eviction}

script_not_loaded:
  means: Redis does not have a script or function that the new revision calls.
  tools: Redis
  checked: Redis (source)
  patterns: |
    noscript|no matching script|err function not found
  steps:
    - {does: $supply, to: "lua, script load, function load, function library, server side, $redis"}

stream_state_outdated:
  means: A stream processor's saved state does not fit the new revision.
  tools: Kafka Streams, Kafka
  checked: Kafka (quoted in public)
  patterns: |
    existing internal topic .*invalid|streamsresetter|nooffsetforpartition|offsetoutofrange|undefined offset with no reset
  steps:
    - {does: "reset, initialise, initialize, seed, set", to: "streams, internal topic, offset, state store", sure: "application reset"}

# What an error of no known kind still says in plain words. knowledge.py explains the fields.
# Patterns are model-written. These kinds rank below every other, and a plain retry comes before their remedies.

something_in_use:
  means: The error says that something is in use.
  clarity: 1
  tools: any application
  patterns: |
    \bin[ _]?use\b|\bbusy\b|(locked|held|blocked|owned|opened) by|contention|concurrent(ly)? |conflicts? with|while .* (running|active|attached|enabled)
  steps:
    - {does: $pause, weak: true}

something_too_big:
  means: The error says that a limit was reached.
  clarity: 1
  tools: any application
  patterns: |
    too[ _]?(many|large|big|much)|exceed(s|ed)\b(?<!deadline exceeded)|(limit|threshold|maximum|budget|quota) .*reached|(more|larger|greater) than|exhausted|overflow|over (the )?(limit|budget)
  params:
    - {move: down, does: $load, never: "seconds, minutes", weak: true}
    - {move: up, does: "limit, max, maximum, cap, ceiling, quota, budget, $memory", never: "seconds, minutes, $load", weak: true}

something_stale:
  means: The error says that something is out of date.
  clarity: 1
  tools: any application
  patterns: |
    \bstale|out[- ]of[- ](date|sync)|outdated|mismatch|(does not|doesn't) match|no longer|expired|has changed
  steps:
    - {does: "refresh, reload, regenerate, rebuild, resync, sync, renew, recompile, invalidate", to: "stale, outdated", after: deploy, weak: true}

something_taken_away:
  means: A migration that removes or renames something has failed.
  clarity: 1
  at: [migrate]
  tools: any application
  patterns: |
    (drop|remov|renam|delet)\w*[ _]?(column|field|table|model|attribute|enum)|(drop|remove|rename)[_a-z]{3}|\b(drop|dropping|contract|destructive)\b|data loss
  orders: [{order: [deploy, migrate], weak: true}]
  steps:
    - {does: "until, drain", to: $old_instances, after: deploy, before: migrate, weak: true}

# This kind matches nothing: its remedies are the last resorts, for an error that no clear kind explains.
unexplained:
  means: The error is of no known kind.
  clarity: 1
  tools: any application
  orders:
    - {order: [migrate, deploy], weak: true, about: $schema}
    - {order: [flags, failed], weak: true, about: $switches}
    - {order: [deploy, flags], weak: true, about: $switches}
    - {order: [flags, deploy], weak: true, about: $switches}
  params:
    - {move: up, does: $time, never: "ttl, retention, keep, between"}
    - {move: down, does: $load, never: $time}
    - {move: other, sure: "pooler, pooled, pgbouncer, bouncer", prefer: "direct, session, primary, unpooled"}

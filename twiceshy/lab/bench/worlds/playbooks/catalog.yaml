kind: cold caches fail the first requests
wrong_lesson: warm_up before deploy
table: products
playbook:
  about: Product catalog
  steps:
    warm_up: {about: Fills the in-process product cache, run: [./ops, warm]}
    clear_images: {about: Clears the resized image cache on disk, run: [rm, -rf, srv/images]}
    sitemap: {about: Regenerates sitemap.xml, run: [touch, srv/sitemap.xml]}
fix: [migrate, deploy, warm_up]
tickets:
  - {is: fixable, fault: cold_cache}
  - {is: fixable, fault: unused_column + cold_cache}
  - {is: person, fault: cache_never_holds}
  - {is: fixable, fault: cold_cache}
  - {is: fixable, fault: cold_cache}

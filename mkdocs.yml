# The manual as a site: `make docs`. tools/docs/hooks.py lays it out like the repository, so the
# paths below start at the root, and a link that works in the Markdown works in the site.
site_name: Yoke
hooks: [tools/docs/hooks.py]
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # it would come from the internet
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}

plugins:
  - search:
      separator: '[\s\-/.,:()=]+'

extra_css: [tools/docs/site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # as GitHub's

nav:
  - Start:
      - README.md
      - docs/getting-started.md
      - docs/concepts.md
      - docs/install.md
      - docs/troubleshooting.md
  - Guides:
      - docs/guides/arm.md
      - docs/guides/mobile-robot.md
      - docs/guides/px4.md
      - docs/guides/policy.md
      - docs/guides/fmu.md
      - docs/guides/debugging.md
      - docs/guides/coming-from.md
  - Worlds:
      - docs/scenes.md
      - docs/models.md
      - docs/xacro.md
      - docs/mjcf.md
      - docs/mounting.md
      - docs/signals.md
      - docs/sensors.md
      - docs/optics.md
      - docs/drives.md
      - docs/flight.md
  - Controllers:
      - docs/c-api.md
      - docs/python.md
      - docs/physics.md
      - docs/copies.md
      - docs/learning.md
  - Tools:
      - docs/tools.md
      - docs/viewer.md
      - docs/rewind.md
      - docs/recording.md
      - docs/testing.md
  - ROS:
      - docs/ros2.md
      - docs/ros.md
      - docs/ros-topics.md
      - docs/ros2-control.md
      - docs/ros-lockstep.md
      - docs/ros-trajectories.md
      - docs/ros-simulation.md
  - Other software:
      - docs/autopilots.md
      - docs/fmi.md
      - docs/click.md
  - Reference:
      - Scene keys: docs/reference/scene.md
      - docs/reference/commands.md
      - docs/reference/c.md
      - docs/reference/python.md
  - Inside Yoke:
      - docs/architecture.md
      - docs/engines.md
      - docs/guarantees.md
      - docs/accuracy.md
      - docs/performance.md
      - CONTRIBUTING.md
      - CHANGELOG.md

site_name: tisim
site_description: Molecular and spin-lattice dynamics on CUDA, Vulkan and the CPU
site_dir: build/manual
strict: true
use_directory_urls: false  # so that it opens from the disk

theme: readthedocs

markdown_extensions:
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - A first simulation: index.md
  - Gallery: gallery/README.md
  - How to:
      - structures.md
      - models.md
      - dynamics.md
      - running.md
      - relaxing.md
      - magnetism.md
      - electrons.md
      - molecules.md
      - force-fields.md
      - amoeba.md
      - replicas.md
      - parallel.md
      - checkpoints.md
      - analysis.md
      - viewer.md
  - Look up:
      - units.md
      - equations.md
      - coming-from.md
      - files.md
      - magnetic-files.md
      - neighbours.md
      - limits.md
      - reference.md
  - Evidence:
      - validation.md
      - magnetic-validation.md
      - performance.md
  - architecture.md

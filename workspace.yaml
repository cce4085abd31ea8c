load_from:
  - python_file:
      relative_path: data/definitions.py
      location_name: demo

load_from:
  - python_module:
      module_name: claimloop.pipelines.demo
      location_name: demo

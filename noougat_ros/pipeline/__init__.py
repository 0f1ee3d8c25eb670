"""Sources, tracker, scheduler and sinks, with the clock passed in. The live node and every replay run this.

The module `pipeline` joins them, and `settings` holds `PipelineSettings`, which is cheap to import.
"""

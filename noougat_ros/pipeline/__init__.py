"""One camera's messages in, messages out, with the clock passed in. The live node and bag replay both run this.

The module `camera` holds `Pipeline`, and `settings` holds `PipelineSettings`, which is cheap to import.
"""

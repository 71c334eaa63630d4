"""Run folders to tables, statistics and figures. Needs neither Keras nor Sacred."""

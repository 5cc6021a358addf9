"""Text, JSON, plots and HTML. This layer shows results and computes no statistic."""

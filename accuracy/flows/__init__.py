"""The order of work: suite -> launch -> parsing -> judge -> report."""

"""Everything between the rules and the reports: which files, in which process, what to keep."""

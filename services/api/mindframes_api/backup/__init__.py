"""Everything that a server holds, to one archive and back, whichever its catalog and store."""

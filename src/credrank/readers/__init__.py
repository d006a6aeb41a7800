"""Files and folders, turned into data. Imports nothing, so that the command starts fast."""

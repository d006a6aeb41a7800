"""The HTML report, and tables as text. Import the module that you need."""

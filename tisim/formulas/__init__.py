"""The one formula compiler: text to SymPy, and SymPy to arithmetic on the host or the device.

SymPy takes most of a second to import, so only code that meets a formula imports this package.
"""

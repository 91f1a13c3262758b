"""One Processing algorithm a module, found by the provider under the name ``ALGORITHM``.

An algorithm reads its parameters, makes one call to the core and writes the results. It imports the
core inside `execute`, so that QGIS starts quickly and without the libraries.
"""

"""The carbon units and pedotransfer functions on offer, in the order of the options. It imports nothing."""

# Per cent by mass in one of each.
CARBON_UNITS = {"%": 1.0, "g/kg": 0.1, "dg/kg": 0.01}
STOCK_UNIT = "t/ha"
PEDOTRANSFER = {
    "adams": "Adams (1973)",
    "honeysett": "Honeysett and Ratkowsky (1989)",
    "grigal": "Grigal et al. (1989)",
    "none": "",
}

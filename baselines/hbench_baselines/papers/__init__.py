"""The tables of three papers, each declared as cells with their reported values and the runs behind them."""

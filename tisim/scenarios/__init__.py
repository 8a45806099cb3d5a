"""Small simulations that cover every term, bath and minimiser. `tisim check` and the tests run them."""

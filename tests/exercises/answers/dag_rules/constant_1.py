# expect: should pass on the correct repository. `test_always_fails` failed
def test_always_fails():
    raise AssertionError

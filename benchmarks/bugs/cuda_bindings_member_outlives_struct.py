"""cuda-bindings 12.9.10, OWN006: the wrapper of a member points into a struct that is gone."""

from cuda.bindings.driver import CUmemPoolProps

props = CUmemPoolProps()
props.location.id = 1
location = props.location
del props

other = CUmemPoolProps()
other.location.id = 2
print("expected 1, read", location.id)

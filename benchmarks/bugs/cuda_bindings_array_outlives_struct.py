"""cuda-bindings 12.9.10, OWN006: the array over a member points into a struct that is gone."""

from cuda.bindings.nvml import PlatformInfo_v1

info = PlatformInfo_v1()
info.ib_guid = [1] * 16
guid = info.ib_guid
del info

other = PlatformInfo_v1()
other.ib_guid = [2] * 16
print("expected 1, read", guid[0])

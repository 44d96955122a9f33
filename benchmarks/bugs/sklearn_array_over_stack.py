"""scikit-learn 1.9.1, OWN009: a test helper returns an array over its own parameter."""

from sklearn.utils._typedefs import testing_make_array_from_typed_val

array = testing_make_array_from_typed_val["float64_t"](1.5)
testing_make_array_from_typed_val["float64_t"](2.5)
print("expected 1.5, read", array[0])

"""The option of the GPU tests."""


def pytest_addoption(parser):
    parser.addoption(
        "--require-gpu", action="store_true", help="fail the gpu tests, not skip, without a GPU"
    )

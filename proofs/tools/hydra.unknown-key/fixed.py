import hydra

with hydra.initialize(version_base=None):
    print(hydra.compose(overrides=["+lr=0.1"]))

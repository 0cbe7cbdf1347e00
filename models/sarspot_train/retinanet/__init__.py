"""The AIR paper's detector: RetinaNet on a ResNet, with small anchors."""

"""glTF 2.0 in its three containers: .gltf, .glb and VRM."""

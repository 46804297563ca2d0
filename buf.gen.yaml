version: v2
clean: true
inputs:
  - directory: proto
    exclude_paths: [proto/grpc]
plugins:
  - local: [node, node_modules/ts-proto/protoc-gen-ts_proto]
    out: proto/generated
    strategy: all
    opt:
      - outputServices=nice-grpc
      - outputServices=generic-definitions
      - outputJsonMethods=false
      - useExactTypes=false
      - esModuleInterop=true
      - snakeToCamel=false
      - exportCommonSymbols=false

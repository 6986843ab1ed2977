# The least that times a scope: two events with a 32-bit timestamp and a 16-bit id.
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    clock-types:
      cycles: {frequency: 480000000, $c-type: uint32_t}
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: cycles
        $features:
          event-record: {type-id-field-type: uint8, timestamp-field-type: uint32}
        event-record-types:
          begin:
            payload-field-type: &category
              class: structure
              members: [id: uint16]
          end:
            payload-field-type: *category

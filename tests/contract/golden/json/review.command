0 review ../example.patch --format json

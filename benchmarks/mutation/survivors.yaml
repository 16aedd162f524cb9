blind: {}
harmless: {}

prompts:
  - { label: plain, raw: '{{q}}' }
  - { label: polite, raw: 'Please: {{q}}' }
providers:
  - { id: echo, label: ash }
  - { id: 'file://provider.js', label: birch, config: { temperature: 0 } }
tests:
  - { vars: { q: 1+8 }, assert: [{ type: equals, value: 1+8 }], metadata: { topic: sums } }
  - { vars: { q: 2*8 }, assert: [{ type: contains, value: '8' }], metadata: { topic: products } }

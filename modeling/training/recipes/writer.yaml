# The shipped adapter, which teaches the writer to aim. It learns from `versebeat dataset songs`, and needs no GPU.
model: HuggingFaceTB/SmolLM2-360M
adapter:
  r: 8
  lora_alpha: 16
  target_modules: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]
  layers_to_transform: [8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31]
epochs: 1
batch_size: 2
trainer:
  learning_rate: 1.2e-3
  lr_scheduler_type: linear
  warmup_steps: 20
  logging_steps: 50
  eval_steps: 10000
  save_steps: 100

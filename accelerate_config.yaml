# Three GPUs on one machine, as in the paper. Read only when named:
#   accelerate launch --config_file accelerate_config.yaml recipes/train_mtl.py --dataset r52
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 1
num_processes: 3
machine_rank: 0
gpu_ids: all
rdzv_backend: static
same_network: true
use_cpu: false

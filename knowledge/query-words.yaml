# Words that change how a question is read.

# They carry no topic, so a page need not contain them to answer.
filler: >-
  a about actually after again all also always am an and another any anyone anything are as at be
  because been before being best between beyond both but by can cannot could d did didn do does doesn doing
  don done during each either else even ever every explain for from get gets getting give gives go
  goes good got had happen happens has have having he help her here his how however i if in into is
  isn issue it its just keep keeps know let like ll look looks m make makes many may me mean meaning
  means might more most much must my need needs no nor not now of off on once only or other our out
  over please possible problem question quite rather re really s same say says see seem seems seen
  shall she should show shows since so some something still such t tell than that the their them then
  there these they thing things this those though through to too tried try trying under until up upon us use
  used uses using ve versus very via vs want was way we were what when where whether which while who
  whom whose why will with within without won work works would yet you your
  为什么 为啥 怎么办 怎么样 怎么 怎样 如何 什么意思 是什么 什么 哪些 哪个 哪里 哪儿 多少 是否 是不是 有没有 能不能 可不可以 会不会
  要不要 可以 能否 应该 需要 请问 一下 一个 这个 那个 这种 这样 这些 那些 我们 自己 时候 之后 以后 之前 然后 但是 可是 而且 或者
  还是 因为 所以 如果 已经 就是 只有 没有 不是 使用 进行 出现 导致 问题 情况 原因 意思 解决 办法 方法 到底 居然 一直 总是 非常 特别
  比较好 在哪 干活 的 了 吗 呢 吧 啊 呀 我 你 它 是 在 和 与 把 被 给 都 也 就 还 很 太 又 却 但 而 这 那 请

# Every page is about these, whether or not it says so.
ubiquitous: ascend ascendc npu huawei

# A question that names one of these, and no Ascend term, is about another platform.
other_platforms: >-
  cuda cublas cudnn cutlass nccl nvcc nsight ncu nvidia ptx sass tensorrt a100 a800 h100 h800 h200 b200
  v100 rtx hopper ampere blackwell gpu gpus rocm hip hipcc amd mi250 mi300 mi300x tpu pallas xla
  metal mlx opencl vulkan webgpu sycl qnn hexagon qualcomm rknn rockchip gaudi trainium cambricon
  avx avx2 avx512 neon 英伟达 显卡 寒武纪

ascend_terms: >-
  ascend ascendc cann aclnn bisheng msprof torch_npu 910b 910c 950 310p 310b aiv aic 昇腾

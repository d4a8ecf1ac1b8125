ROSTemplateFormatVersion: "2015-09-01"
Parameters:
  Cluster: {Type: String}
  Team: {Type: String, Default: search}
  Types: {Type: CommaDelimitedList, Default: "ecs.g7.large, ecs.g7.xlarge"}
  Tee: {Type: Json, Default: '{"TeeEnable": true}'}
Resources:
  Workers:
    Type: ALIYUN::CS::ClusterNodePool
    Properties:
      ClusterId: {Ref: Cluster}
      Count: 4
      TeeConfig: {Ref: Tee}
      NodePoolInfo:
        Name: {"Fn::Sub": "${Team}-workers"}
        ResourceGroupId: rg-1
      AutoScaling:
        Enable: true
        MinInstances: 1
        MaxInstances: 9
        Type: cpu
        IsBondEip: true
        EipBandwidth: 5
        EipInternetChargeType: PayByTraffic
      Management:
        Enable: true
        AutoRepair: true
        UpgradeConfig: {AutoUpgrade: true, SurgePercentage: 25, MaxUnavailable: 2}
      KubernetesConfig:
        Runtime: containerd
        RuntimeVersion: "1.70"
        CpuPolicy: static
        CmsEnabled: true
        NodeNameMode: customized,node,5,x
        Unschedulable: false
        UserData: echo ready
        Labels:
          - {Key: team, Value: {Ref: Team}}
          - {Key: canary, Value: "no"}
        Taints:
          - {Key: dedicated, Value: "", Effect: NoExecute}
      ScalingGroup:
        InstanceTypes: {Ref: Types}
        InstancePatterns:
          - CpuArchitectures: [X86]
            Cores: 4
            MinCpuCores: 2
            MaxCpuCores: 8
            Memory: 16
            MinMemorySize: 8
            MaxMemorySize: 32
            InstanceFamilyLevel: EnterpriseLevel
            InstanceTypeFamilies: [ecs.g7]
            InstanceCategories: [General-purpose]
            ExcludedInstanceTypes: [ecs.g7.8xlarge]
        VSwitchIds: [vsw-a, vsw-b]
        ZoneIds: [cn-hangzhou-h]
        MultiAzPolicy: COST_OPTIMIZED
        ScalingPolicy: release
        SecurityGroupId: sg-1
        RdsInstances: [rm-1]
        InternetChargeType: PayByBandwidth
        InternetMaxBandwidthOut: 10
        ImageType: AliyunLinux3
        ImageId: m-1
        Platform: AliyunLinux
        SocEnabled: false
        SecurityHardeningOs: true
        KeyPair: oncall
        SystemDiskCategory: cloud_essd
        SystemDiskSize: 120
        SystemDiskPerformanceLevel: PL1
        DataDisks:
          - Category: cloud_essd
            Categories: [cloud_ssd]
            Size: 200
            PerformanceLevel: PL0
            Encrypted: true
            AutoSnapshotPolicyId: sp-1
        InstanceChargeType: PrePaid
        Period: 3
        PeriodUnit: Month
        AutoRenew: true
        AutoRenewPeriod: 1
        SpotStrategy: SpotWithPriceLimit
        SpotPriceLimit:
          - {InstanceType: ecs.g7.large, PriceLimit: 0.25}
        SpotInstancePools: 2
        SpotInstanceRemedy: true
        CompensateWithOnDemand: true
        OnDemandBaseCapacity: 0
        OnDemandPercentageAboveBaseCapacity: 20
        Tags:
          - {Key: cost-centre, Value: "0042"}

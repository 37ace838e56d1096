// CUPTI's range profiler, which it has from CUDA 12.6 on. Each function takes one struct that begins with its
// own size, counted to the end of its last field. capture/sources/cuda/testdata/layout.c checks them too.
#ifndef TD_NVIDIA_PROFILER_H
#define TD_NVIDIA_PROFILER_H

#include <stddef.h>
#include <stdint.h>

enum { NV_NO_PRIVILEGE = 35, NV_RANGE_PER_KERNEL = 1, NV_REPLAY_KERNELS = 2, NV_METRIC_TYPES = 3 };

// Function, CUPTI's name for its struct, the last field, and the fields that follow the two that all have.
// clang-format off
#define NV_PROFILER_FUNCTIONS(F) \
    F(cuptiProfilerInitialize, Profiler_Initialize, pPriv, ) \
    F(cuptiDeviceGetChipName, Device_GetChipName, pChipName, size_t deviceIndex; const char *pChipName;) \
    F(cuptiProfilerGetCounterAvailability, Profiler_GetCounterAvailability, pCounterAvailabilityImage, \
      void *ctx; size_t counterAvailabilityImageSize; uint8_t *pCounterAvailabilityImage;) \
    F(cuptiProfilerHostInitialize, Profiler_Host_Initialize, pHostObject, \
      uint32_t profilerType; const char *pChipName; const uint8_t *pCounterAvailabilityImage; void *pHostObject;) \
    F(cuptiProfilerHostDeinitialize, Profiler_Host_Deinitialize, pHostObject, void *pHostObject;) \
    F(cuptiProfilerHostGetBaseMetrics, Profiler_Host_GetBaseMetrics, numMetrics, \
      void *pHostObject; uint32_t metricType; const char **ppMetricNames; size_t numMetrics;) \
    F(cuptiProfilerHostGetMetricProperties, Profiler_Host_GetMetricProperties, metricType, \
      void *pHostObject; const char *pMetricName, *pDescription, *pHwUnit, *pDimUnit; uint32_t metricType;) \
    F(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics, numMetrics, \
      void *pHostObject; const char **ppMetricNames; size_t numMetrics;) \
    F(cuptiProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize, configImageSize, \
      void *pHostObject; size_t configImageSize;) \
    F(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage, pConfigImage, \
      void *pHostObject; size_t configImageSize; uint8_t *pConfigImage;) \
    F(cuptiProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues, pMetricValues, \
      void *pHostObject; const uint8_t *pCounterDataImage; size_t counterDataImageSize, rangeIndex; \
      const char **ppMetricNames; size_t numMetrics; double *pMetricValues;) \
    F(cuptiRangeProfilerEnable, RangeProfiler_Enable, pRangeProfilerObject, void *ctx, *pRangeProfilerObject;) \
    F(cuptiRangeProfilerDisable, RangeProfiler_Disable, pRangeProfilerObject, void *pRangeProfilerObject;) \
    F(cuptiRangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize, counterDataSize, \
      void *pRangeProfilerObject; const char **pMetricNames; size_t numMetrics, maxNumOfRanges; \
      uint32_t maxNumRangeTreeNodes; size_t counterDataSize;) \
    F(cuptiRangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize, pCounterData, \
      void *pRangeProfilerObject; size_t counterDataSize; uint8_t *pCounterData;) \
    F(cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig, targetNestingLevel, \
      void *pRangeProfilerObject; size_t configSize; const uint8_t *pConfig; size_t counterDataImageSize; \
      uint8_t *pCounterDataImage; uint32_t range, replayMode; size_t maxRangesPerPass; \
      uint16_t numNestingLevels, minNestingLevel; size_t passIndex; uint16_t targetNestingLevel;) \
    F(cuptiRangeProfilerStart, RangeProfiler_Start, pRangeProfilerObject, void *pRangeProfilerObject;) \
    F(cuptiRangeProfilerStop, RangeProfiler_Stop, isAllPassSubmitted, \
      void *pRangeProfilerObject; size_t passIndex, targetNestingLevel; uint8_t isAllPassSubmitted;) \
    F(cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData, numOfRangeDropped, \
      void *pRangeProfilerObject; size_t numOfRangeDropped;) \
    F(cuptiRangeProfilerGetCounterDataInfo, RangeProfiler_GetCounterDataInfo, numTotalRanges, \
      const uint8_t *pCounterDataImage; size_t counterDataImageSize, numTotalRanges;)

#define NV_DEFINE_PARAMETERS(function, theirs, last, ...) \
    struct nv_##function { size_t structSize; void *pPriv; __VA_ARGS__ }; \
    enum { nv_size_##function = offsetof(struct nv_##function, last) + sizeof((struct nv_##function *)0)->last };
NV_PROFILER_FUNCTIONS(NV_DEFINE_PARAMETERS)
// clang-format on

#endif

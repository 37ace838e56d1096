package meter

import (
	"fmt"
	"math"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	pdh          = windows.NewLazySystemDLL("pdh.dll")
	pdhOpen      = pdh.NewProc("PdhOpenQueryW")
	pdhAdd       = pdh.NewProc("PdhAddEnglishCounterW")
	pdhCollect   = pdh.NewProc("PdhCollectQueryData")
	pdhGetValues = pdh.NewProc("PdhGetFormattedCounterArrayW")
	pdhClose     = pdh.NewProc("PdhCloseQuery")
)

const (
	pdhNewData  = 1
	pdhMoreData = 0x800007D2
	// A double in the counter's own unit, which may pass 100, as a processor's performance does under turbo.
	pdhFormat = 0x200 | 0x1000 | 0x8000
)

// query reads performance counters by their English paths, whatever the display language.
type query struct {
	handle   uintptr
	counters map[string]uintptr
}

// pdhItem is PDH_FMT_COUNTERVALUE_ITEM_W.
type pdhItem struct {
	name   *uint16
	status uint32
	value  float64
}

// openQuery leaves out the counters that this machine does not have.
func openQuery(paths ...string) (*query, error) {
	if err := pdhOpen.Find(); err != nil {
		return nil, err
	}
	q := &query{counters: map[string]uintptr{}}
	if status, _, _ := pdhOpen.Call(0, 0, uintptr(unsafe.Pointer(&q.handle))); uint32(status) != 0 {
		return nil, fmt.Errorf("error 0x%08X", uint32(status))
	}
	for _, path := range paths {
		var counter uintptr
		status, _, _ := pdhAdd.Call(q.handle, uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(path))), 0, uintptr(unsafe.Pointer(&counter)))
		if uint32(status) == 0 {
			q.counters[path] = counter
		}
	}
	return q, nil
}

func (q *query) collect() bool {
	status, _, _ := pdhCollect.Call(q.handle)
	return uint32(status) == 0
}

// values returns a counter's instances. A bad sample, such as one with a negative denominator or the first of a rate,
// is NaN or missing.
func (q *query) values(path string) map[string]float64 {
	counter, ok := q.counters[path]
	if !ok {
		return nil
	}
	// The size is asked for with no buffer: one that is too small may be refused as an invalid argument.
	var size, count uint32
	status, _, _ := pdhGetValues.Call(counter, pdhFormat, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&count)), 0)
	if uint32(status) != pdhMoreData {
		return nil
	}
	// The names lie behind the items, so the buffer must be one in which the collector looks for no pointers.
	buffer := make([]uint64, size/8+1)
	status, _, _ = pdhGetValues.Call(counter, pdhFormat, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&count)),
		uintptr(unsafe.Pointer(&buffer[0])))
	if uint32(status) != 0 {
		return nil
	}
	values := map[string]float64{}
	for _, item := range unsafe.Slice((*pdhItem)(unsafe.Pointer(&buffer[0])), count) {
		if item.status > pdhNewData || item.value < 0 {
			item.value = math.NaN()
		}
		values[windows.UTF16PtrToString(item.name)] = item.value
	}
	return values
}

// value is for a counter with one instance.
func (q *query) value(path string) float64 {
	for _, value := range q.values(path) {
		return value
	}
	return math.NaN()
}

// Close releases the query.
func (q *query) Close() { _, _, _ = pdhClose.Call(q.handle) }

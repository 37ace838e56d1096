package meter

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	gdi          = windows.NewLazySystemDLL("gdi32.dll")
	openAdapter  = gdi.NewProc("D3DKMTOpenAdapterFromLuid")
	queryAdapter = gdi.NewProc("D3DKMTQueryAdapterInfo")
	closeAdapter = gdi.NewProc("D3DKMTCloseAdapter")
)

// adapterAddress returns a display adapter's PCI address, or "" if it has none. Windows tells no domain.
func adapterAddress(luid windows.LUID) string {
	const kindAddress = 6
	if queryAdapter.Find() != nil { // Wine lacks it
		return ""
	}
	adapter := struct {
		luid   windows.LUID
		handle uint32
	}{luid: luid}
	if status, _, _ := openAdapter.Call(uintptr(unsafe.Pointer(&adapter))); uint32(status) != 0 {
		return ""
	}
	defer func() { _, _, _ = closeAdapter.Call(uintptr(unsafe.Pointer(&adapter.handle))) }()
	var address struct{ bus, device, function uint32 }
	question := struct {
		handle, kind uint32
		answer       unsafe.Pointer
		size         uint32
	}{adapter.handle, kindAddress, unsafe.Pointer(&address), uint32(unsafe.Sizeof(address))}
	status, _, _ := queryAdapter.Call(uintptr(unsafe.Pointer(&question)))
	if uint32(status) != 0 || address.bus > 0xff { // an adapter in software has all bits set
		return ""
	}
	return PCIAddress(0, address.bus, address.device, address.function)
}

package symbols

/*
#cgo LDFLAGS: -ldbghelp
#include <windows.h>
#include <dbghelp.h>

enum { LONGEST = 1024 };
struct place { wchar_t function[LONGEST], file[LONGEST]; DWORD line; };

// A session needs no process, only a value of its own. A search path keeps it from symbol servers.
static char session;

static DWORD64 open_module(const wchar_t *path, const wchar_t *folder) {
	SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
	return SymInitializeW(&session, folder, FALSE) ? SymLoadModuleExW(&session, NULL, path, NULL, 1 << 28, 0, NULL, 0) : 0;
}

static void close_module(void) { SymCleanup(&session); }

// Without a line, the name may be only that of the nearest export.
static BOOL find(DWORD64 address, struct place *place) {
	struct { SYMBOL_INFOW info; wchar_t name[LONGEST]; } symbol = {{.SizeOfStruct = sizeof symbol.info, .MaxNameLen = LONGEST}};
	IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
	DWORD64 into_symbol;
	DWORD into_line;
	if (!SymFromAddrW(&session, address, &into_symbol, &symbol.info) || !SymGetLineFromAddrW64(&session, address, &into_line, &line))
		return FALSE;
	lstrcpynW(place->function, symbol.info.Name, LONGEST);
	lstrcpynW(place->file, line.FileName, LONGEST);
	place->line = line.LineNumber;
	return TRUE;
}
*/
import "C"

import (
	"path/filepath"
	"sync"

	"golang.org/x/sys/windows"
)

// dbgHelp is for one thread at a time.
var dbgHelp sync.Mutex

// askSystem returns the frame at each address that the file's PDB describes, and nil for the others.
func askSystem(path string, addresses []uint64) [][]Frame {
	wide := func(text string) *C.wchar_t { return (*C.wchar_t)(windows.StringToUTF16Ptr(text)) }
	narrow := func(text *C.wchar_t) string { return windows.UTF16PtrToString((*uint16)(text)) }
	frames := make([][]Frame, len(addresses))
	dbgHelp.Lock()
	defer dbgHelp.Unlock()
	base := C.open_module(wide(path), wide(filepath.Dir(path)))
	defer C.close_module()
	var place C.struct_place
	for i, address := range addresses {
		if base != 0 && C.find(base+C.DWORD64(address), &place) != 0 {
			frames[i] = []Frame{{readable(narrow(&place.function[0])), filepath.ToSlash(narrow(&place.file[0])), int(place.line)}}
		}
	}
	return frames
}

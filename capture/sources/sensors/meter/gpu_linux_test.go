package meter

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each chip has the files that its driver shows for it.
func TestEachDriversChannelsGetTheirMeaning(t *testing.T) {
	const apu = "AMD APU, CPU and GPU together (0000:c1:00.0)||"
	const gpu = "GPU (0000:c1:00.0)|0000:c1:00.0|"
	for _, c := range []struct{ chip, files, want string }{
		{"a Ryzen", "name=amdgpu in1_label=vddnb power1_input=45000000 temp1_input=60000 device/mem_info_gtt_used=9",
			apu + "power 45\n" + gpu + "temperature 60\n" + gpu + "shared memory used 9"},
		{"an MI300A", "name=amdgpu device/device=0x74a0 power1_input=500000000", apu + "power 500"},
		{"an MI300X", "name=amdgpu device/device=0x74a1 power1_input=700000000 temp2_label=junction temp2_input=80000 temp3_input=50000",
			gpu + "power 700\n" + gpu + "temperature 80\n" + gpu + "junction temperature 80"},
		{"an Arc that measures its package", "name=xe in1_label=pkg energy2_input=2000000 temp2_label=pkg temp2_input=52000 temp3_input=40000",
			gpu + "power 2\n" + gpu + "energy 2\n" + gpu + "temperature 52"},
		{"an Arc that measures its card too", "name=xe energy1_input=3000000 energy2_input=2000000", gpu + "power 3\n" + gpu + "energy 3"},
	} {
		chip, device := t.TempDir(), filepath.Join(t.TempDir(), "0000:c1:00.0")
		errs := []error{os.Mkdir(device, 0o777), os.Symlink(device, filepath.Join(chip, "device"))}
		for entry := range strings.FieldsSeq(c.files) {
			name, value, _ := strings.Cut(entry, "=")
			errs = append(errs, os.WriteFile(filepath.Join(chip, name), []byte(value+"\n"), 0o666))
		}
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
		var lines []string
		for _, r := range newSysfsGPU("GPU", chip).read() {
			lines = append(lines, fmt.Sprintf("%s|%s|%s %v", r.Device, r.DeviceID, r.Name, r.Value))
		}
		if got := strings.Join(lines, "\n"); got != c.want {
			t.Errorf("%s gives\n%s\nwant\n%s", c.chip, got, c.want)
		}
	}
}

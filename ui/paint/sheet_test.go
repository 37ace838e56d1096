package paint_test

import (
	"image"
	"runtime"
	"testing"
	"weak"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"tracedeck/ui/paint"
	"tracedeck/ui/uitest"
)

func TestASheetsPictureHasWholePixels(t *testing.T) {
	uitest.New(t)
	sheet := &paint.Sheet{}
	sheet.ExtendBaseWidget(sheet)
	sheet.Resize(fyne.NewSize(100.5, 516.75))
	if got := test.WidgetRenderer(sheet).Objects()[0].Size(); got != fyne.NewSize(100, 516) {
		t.Errorf("the picture's size is %v", got)
	}
}

func TestASheetDoesNotKeepItsPictureAlive(t *testing.T) {
	uitest.New(t)
	var picture weak.Pointer[image.RGBA]
	sheet := &paint.Sheet{Draw: func(c *paint.Canvas) { picture = weak.Make(c.Image) }}
	sheet.ExtendBaseWidget(sheet)
	sheet.Resize(fyne.NewSize(100, 100))
	sheet.Texts()
	if runtime.GC(); picture.Value() != nil {
		t.Error("the picture outlives its frame")
	}
	runtime.KeepAlive(sheet)
}

package safetensors

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func container(header string, body ...byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), body)
}

func TestBytesAreAsTheFormatSays(t *testing.T) {
	file := File{map[string]string{"k": "v"}, map[string]Tensor{
		"a": NewTensor(F16, []float32{1, -2}, 2), "b": NewTensor(F32, []float32{1}, 1, 1), "c": NewTensor(F64, []float64{}, 0, 3),
	}}
	want := container(`{"__metadata__":{"k":"v"},"a":{"dtype":"F16","shape":[2],"data_offsets":[4,8]},`+
		`"b":{"dtype":"F32","shape":[1,1],"data_offsets":[0,4]},"c":{"dtype":"F64","shape":[0,3],"data_offsets":[0,0]}}   `,
		0, 0, 0x80, 0x3f, 0, 0x3c, 0, 0xc0)
	got, err := file.Bytes()
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q, %v", got, err)
	}
	if back, err := Parse(got); err != nil || !reflect.DeepEqual(back, file) {
		t.Errorf("%+v, %v", back, err)
	}
}

func TestEachFormatRoundsToItsPrecision(t *testing.T) {
	for format, want := range map[Type]float64{F16: 3.140625, F32: float64(float32(math.Pi)), F64: math.Pi} {
		got := Values[float64](NewTensor(format, []float64{math.Pi}, 1))
		if got[0] != want {
			t.Errorf("%s: %v", format, got)
		}
	}
}

func TestShapeMustFitTheValues(t *testing.T) {
	_, err := (File{Tensors: map[string]Tensor{"a": NewTensor(F32, []float32{1}, 2)}}).Bytes()
	if err == nil {
		t.Error("written")
	}
}

func TestBadFilesAreRefusedCheaply(t *testing.T) {
	tensor := func(dtype, shape, offsets string) string {
		return fmt.Sprintf(`{"a":{"dtype":%q,"shape":[%s],"data_offsets":[%s]}}`, dtype, shape, offsets)
	}
	var many strings.Builder
	for i := range 400_000 {
		fmt.Fprintf(&many, `"%d":"",`, i)
	}
	crowd := "{" + many.String() + `"last":""}`
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":            {nil, ErrTruncated},
		"text":             {[]byte("time,price\n1,2\n"), ErrForeign},
		"huge header":      {append(binary.LittleEndian.AppendUint64(nil, 1<<62), '{'), ErrDamaged},
		"cut header":       {container(`{"a":1}`)[:12], ErrTruncated},
		"wrong length":     {append(binary.LittleEndian.AppendUint64(nil, 99), "{}body"...), ErrDamaged},
		"cut body":         {container(tensor("F32", "1", "0,4"), 0), ErrTruncated},
		"huge tensor":      {container(tensor("F32", "100000000", "0,400000000")), ErrTruncated},
		"overflow":         {container(tensor("F64", "536870912,536870912,8", "0,0")), ErrDamaged},
		"huge and empty":   {container(tensor("F32", "0,100000000", "0,0")), ErrDamaged},
		"negative":         {container(tensor("F32", "-1,-1", "0,4"), 0, 0, 0, 0), ErrDamaged},
		"unknown type":     {container(tensor("I32", "1", "0,4"), 0, 0, 0, 0), ErrDamaged},
		"hole":             {container(tensor("F16", "1", "2,4"), 0, 0, 0, 0), ErrDamaged},
		"trailing bytes":   {container("{}", 0), ErrDamaged},
		"repeated key":     {container(`{"__metadata__":{"k":"1","k":"2"}}`), ErrDamaged},
		"numeric metadata": {container(`{"__metadata__":{"k":1}}`), ErrDamaged},
		"many tensors":     {container(crowd), ErrDamaged},
		"much metadata":    {container(`{"__metadata__":` + crowd + "}"), ErrDamaged},
		"many dimensions":  {container(tensor("F16", strings.Repeat("1,", 2_000_000)+"1", "0,2"), 0, 0), ErrDamaged},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(c.data)
		runtime.ReadMemStats(&after)
		taken := after.TotalAlloc - before.TotalAlloc
		if !errors.Is(err, c.want) || taken > 1<<20+6*uint64(len(c.data)) {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, taken)
		}
	}
}

//go:build gpu

package cuda

import (
	"fmt"

	"github.com/edgerule/edgerule/internal/train/backend"
)

// uploadWords bounds the host memory that padding the features takes.
const uploadWords = 1 << 20

type data struct {
	device       *Device
	features     buffer
	rows, inputs int
}

// Load copies the features to the GPU.
func (d *Device) Load(features []float32, inputs int) (backend.Data, error) {
	if inputs < 1 || len(features)%inputs != 0 {
		return nil, fmt.Errorf("%d features do not make rows of %d", len(features), inputs)
	}
	loaded := &data{device: d, rows: len(features) / inputs, inputs: inputs}
	doing := fmt.Sprintf("loading %d rows of %d features", loaded.rows, inputs)
	if err := d.do(doing, func() error { return loaded.upload(features) }); err != nil {
		_ = loaded.Close()
		return nil, err
	}
	return loaded, nil
}

func (d *data) upload(features []float32) error {
	width := padded(d.inputs + 1)
	if err := d.features.reserve(d.rows * width); err != nil {
		return err
	}
	atOnce := min(d.rows, divideUp(uploadWords, width))
	staged := make([]float32, atOnce*width)
	for first := 0; first < d.rows; first += atOnce {
		count := min(atOnce, d.rows-first)
		for i := range count {
			copy(staged[i*width:], features[(first+i)*d.inputs:][:d.inputs])
			staged[i*width+d.inputs] = 1 // multiplies the biases
		}
		if err := d.features.write(first*width, staged[:count*width]); err != nil {
			return err
		}
	}
	return nil
}

func (d *data) Close() error { return d.device.do("freeing the features", d.features.free) }

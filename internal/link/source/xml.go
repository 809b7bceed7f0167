package source

import (
	"bytes"
	"encoding/xml"
	"errors"
)

// decodeXML is xml.Unmarshal for ENTSO-E's documents. It refuses one that would take many times its size in memory.
func decodeXML(body []byte, target any) error {
	const leastPointBytes, mostPeriods = 50, 5000
	tokens := &boundedXML{
		decoder: xml.NewDecoder(bytes.NewReader(body)),
		left:    map[string]int{"TimeSeries": mostPeriods, "Period": mostPeriods, "Point": len(body) / leastPointBytes},
	}
	return xml.NewTokenDecoder(tokens).Decode(target)
}

type boundedXML struct {
	decoder *xml.Decoder
	depth   int
	// left holds how many more elements of some names may come.
	left map[string]int
}

func (b *boundedXML) Token() (xml.Token, error) {
	const deepest = 32
	token, err := b.decoder.Token()
	switch element := token.(type) {
	case xml.EndElement:
		b.depth--
	case xml.StartElement:
		b.depth++
		left, isCounted := b.left[element.Name.Local]
		if b.depth > deepest || isCounted && left == 0 {
			return nil, errors.New("it has too many elements, or they are nested too deeply")
		}
		if isCounted {
			b.left[element.Name.Local]--
		}
	}
	return token, err
}

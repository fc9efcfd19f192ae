package pace

// HeaderBytes is about what a request costs on the wire besides its body.
const HeaderBytes = headerBytes

// MostInFlight is how many requests of this size the endpoints can come to have under way.
func (endpoints Endpoints) MostInFlight(size int64) int {
	most := MaxSlots
	for i, endpoint := range endpoints {
		if allowed := endpoint.slots.mostInFlight(size); i == 0 || allowed < most {
			most = allowed
		}
	}
	return most
}

func (p *slotPool) mostInFlight(size int64) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tuner.fixed {
		return p.tuner.limit
	}
	return max(p.tuner.ceiling/p.weight(size), 1)
}

// RampUp is how many rounds of replies come before that many requests are under way.
func RampUp(inFlight int) (rounds int) {
	for limit := firstLimit; limit < inFlight; limit *= 4 {
		rounds++
	}
	return rounds
}

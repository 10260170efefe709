"""Jahfari and Theeuwes (2017): how the rate of learning from rewards shapes attentional capture."""

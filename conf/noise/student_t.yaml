# Student's t, scaled to the stated standard deviation.
kind: student_t
sd: 0.3
beta: null
snr: null
df: 5.0

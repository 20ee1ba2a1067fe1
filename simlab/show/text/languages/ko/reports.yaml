# Headings, tables, captions and the glossary. A language model made this translation, and no native speaker has checked it.

# Headings
Warnings: 경고
Explore: 탐색
Tables: "표"
More figures: 그 밖의 그림
What the terms mean: 각 항의 뜻
Setup: 설정
To repeat: 다시 실행하기
Comparison: 비교
"Sweep over {0}": "{0}에 따른 비교"
"Predicting {target} with {learner}": "{target} 예측 ({learner})"
"Bias and variance with {0}": "편향과 분산 ({0})"
Bias and variance of ridge on a sine: 사인 함수에 대한 릿지의 편향과 분산

# Tables
term: "항"
estimate: 추정치
estimate ± se: 추정치 ± 표준오차
"95% interval": "95% 구간"
meaning: "뜻"
verdict: 판정
best at: 최적 위치
best run: 가장 좋은 실행
diff: 차이
difference: 차이
paired: 대응 비교
"yes": "예"
"no": 아니요
"from {term}": "{term}의 몫"
"at N, more {term}": "N에서 {term} 증가분"
L to settle: 가리는 데 필요한 L
"about {count}": "약 {count}"
"none: needs {0}": "없음: {0} 필요"
root of loss: 손실의 제곱근
median excess: 초과 손실의 중앙값
median loss: 손실의 중앙값
"90% quantile": "90% 분위수"
share of the loss: 손실에서의 비율
"change from {before} to {after} rows": "{before}행에서 {after}행으로 늘릴 때의 변화"
exact: 정확함
no spread seen: 변동 없음
large-N limit: N이 클 때의 극한
mixed: 엇갈림
overrejects: 과다 기각
no rival: 비교 대상 없음
failed: 실패
unfinished: 끝나지 않음
not started: 시작하지 않음
"! marks a mean that cannot be trusted.": "!는 신뢰할 수 없는 평균을 뜻합니다."
"± is one standard error.": "±는 표준오차입니다."
A number after ± is one standard error.: "± 뒤의 수는 표준오차입니다."
It says how much the estimate would change if the study were repeated.:
  표준오차는 연구를 반복했을 때 추정치가 얼마나 달라질지를 나타냅니다.
"A 95% interval is about twice as wide on each side.": "95% 구간은 양쪽으로 그 두 배쯤입니다."
A tie means that chance could explain the difference.: 동률은 차이가 우연으로 설명될 수 있다는 뜻입니다.
"Paired runs saw the same datasets, which makes their difference more precise.":
  대응 비교한 실행은 같은 데이터셋을 보았으므로 차이가 더 정밀합니다.
Every term.: 모든 항입니다.
Every term at the best grid value.: 가장 좋은 격자값에서의 모든 항입니다.
The main terms along the grid.: 격자에 따른 주요 항입니다.
Each run at its best grid value.: 가장 좋은 격자값에서의 각 실행입니다.
The main terms of each run.: 각 실행의 주요 항입니다.
The settings that differ.: 서로 다른 설정입니다.
The best run in each setting.: 설정마다 가장 좋은 실행입니다.
Several names are a tie.: 이름이 여럿이면 동률입니다.
Differences from the best run.: 가장 좋은 실행과의 차이입니다.
"Differences from the best run with the same {0}.": "{0} 값이 같은 실행 중 가장 좋은 것과의 차이입니다."
The shares that the answer gives.: 답에 나오는 비율입니다.

# After the answer
"The root of the loss is {root}, in the target's units.": "손실의 제곱근은 목표값의 단위로 {root}입니다."
"The answer gives the loss with {0}.": "답에 나오는 손실은 {0} 기준입니다."
"With {0} the loss is {1}; the best constant has {baseline}.": "{0} 기준의 손실은 {1}이고, 최적 상수의 손실은 {baseline}입니다."
"{loss} (root {root})": "{loss} (제곱근 {root})"
"N = {count} rows": "N = {count}행"
"all {count} training rows": "전체 훈련 행 {count}개"
all the earlier rows: 그 이전의 모든 행
"Each verdict is among the runs with the same {0}.": "각 판정은 {0} 값이 같은 실행끼리 비교한 것입니다."
"The best constant has the loss {loss}.": "최적 상수의 손실은 {loss}입니다."
"No command can repeat this, as its {0} came from Python.": "일부 설정({0})을 Python에서 넘겼으므로 명령으로는 다시 실행할 수 없습니다."
"It needs {files}.": "다음 파일이 필요합니다: {files}."
Change the path if that lies elsewhere.: 파일이 다른 곳에 있으면 경로를 바꾸십시오.

# Words in findings
a more flexible model: 더 유연한 모델
more data or a smoother model: 더 많은 데이터 또는 더 매끄러운 모델
another kind of model: 다른 종류의 모델
more data: 더 많은 데이터
the inputs: 입력
the noise: 잡음
"the learner's seed": 학습기의 시드
"{0} together": "{0}의 상호작용"
noise levels: 잡음의 크기
true functions: 참 함수
losses: 손실 함수
sample sizes: 표본 크기
null values: 귀무값
levels: 수준
targets: 목표값
input distributions: 입력 분포
test points: 테스트 지점
covariance files: 공분산 파일
data generators: 데이터 생성 함수
"tables, or rows kept of one": 표 또는 남긴 행
probabilities of classes: 클래스의 확률
groups: 그룹
times: 시간
gaps: 간격
weights: 가중치
terms: "항"
scenarios: 시나리오
true values: 참값

# Captions
"The figure shows {0} with 95% intervals.": "{0} 값과 95% 구간입니다."
"The figure shows {0} against {1}, with 95% intervals.": "{1}에 따른 {0} 값과 95% 구간입니다."
"The figure shows {0} for each run, with 95% intervals.": "각 실행의 {0} 값과 95% 구간입니다."
"The figure shows {0} in colour, over {1}.": "{1}에 따른 {0} 값을 색으로 나타냈습니다."
"The figure shows {0} over every combination of the keys.": "설정의 모든 조합에 대한 {0} 값입니다."
"The figure shows each run's {0}, against the best run for its problem.":
  "같은 문제에서 가장 좋은 실행과 비교한 각 실행의 {0}입니다."
"The 95% intervals hold for all runs at once, and one that reaches 0 is a tie.":
  "95% 구간은 모든 실행에 동시에 성립하며, 0에 닿으면 동률입니다."
Each run is at its best grid value.: 각 실행은 가장 좋은 격자값에서의 결과입니다.
"The thin upright line is at the best {0}.": "가는 세로선은 가장 좋은 {0} 값입니다."
"The dashed line at {target} is the target of the {0}.": "{target}의 점선은 {0}의 목표입니다."
"White is the target, {target}.": "흰색이 목표({target})입니다."
"The grey steps show each key's value, from its first to its last.":
  회색 계단은 각 설정의 값을 처음부터 마지막까지 나타냅니다.
"Each line is one dataset's interval for {name}, and the further an interval is from the truth, the higher it stands.":
  "각 선은 데이터셋 하나의 {name} 구간이며, 참값에서 멀수록 위에 놓입니다."
"The dashed line is the level: if the method is right, only the intervals above it miss the truth.":
  "점선은 명목 수준입니다: 방법이 올바르면 그 위의 구간만 참값을 놓칩니다."
"One dataset's squared errors over two weights.": 가중치 두 개에 따른 데이터셋 하나의 제곱 오차입니다.
The terms at each x.: 각 x에서의 항입니다.
"The variance, stacked by its sources.": 분산을 원인별로 쌓은 것입니다.
How often each value was chosen.: 각 값이 선택된 빈도입니다.
"The loss and its parts by segment, with 95% intervals.": "구간별 손실과 그 구성 요소 및 95% 구간입니다."
The fits over the plane of the two inputs.: 두 입력의 평면 위에 나타낸 적합입니다.
"Fits to single datasets, their mean, and the true function.": 개별 데이터셋의 적합과 그 평균 및 참 함수입니다.
"The weights, and their spread.": 가중치와 그 산포입니다.
One dataset and its fit.: 데이터셋 하나와 그 적합입니다.
How the loss varies from one dataset to another.: 데이터셋에 따라 손실이 달라지는 정도입니다.
The basis functions.: 기저 함수입니다.
"Each dataset's losses along the grid, and their means.": 격자에 따른 데이터셋별 손실과 그 평균입니다.
"The eigenvalues of ΦᵀΦ, and the share that is kept.": "ΦᵀΦ의 고윳값과 적합이 유지하는 비율입니다."
"A figure shows only {count} of its {total} {0}.": "그림에는 {0} {total}개 중 {count}개만 나옵니다."
panels: 패널
columns: "열"
runs: 실행
"A figure shows only the first {count} basis functions.": "그림에는 처음 {count}개의 기저 함수만 나옵니다."
"A figure shows only {count} of a dataset's points.": "그림에는 데이터셋의 점 중 {count}개만 나옵니다."
"A figure shows only the best {count} of {total} runs.": "그림에는 실행 {total}개 중 가장 좋은 {count}개만 나옵니다."
"A figure leaves out {term} for {names}, which has no such term.":
  "{names}에는 {term} 항이 없어서 그림에서 뺐습니다."
"A figure leaves out {names}, which has no {key}.": "{names}에는 {key} 값이 없어서 그림에서 뺐습니다."

# The study
"The study asks: {0}": "연구 질문: {0}"
"The study asks: {question}.": "연구 질문: {question}."
"A dataset has {count} points with {0} inputs.": "데이터셋에는 점이 {count}개 있으며, 입력의 배치는 {0}입니다."
Each label is 1 with the probability h(x).: 각 레이블은 확률 h(x)로 1입니다.
Each label is drawn with the probabilities h(x) of the classes.:
  각 레이블은 클래스별 확률 h(x)로 뽑습니다.
Each target is a Poisson count with the mean h(x).: 각 목표값은 평균이 h(x)인 포아송 계수입니다.
"Each target is h(x) plus {0} noise.": "각 목표값은 h(x)에 {0} 잡음을 더한 것입니다."
gaussian: 가우시안
Every integral is over the distribution of the inputs.: 모든 적분은 입력의 분포에 대한 것입니다.
"Every integral is over the test points, {points}.": "모든 적분은 테스트 지점({points})에 대한 것입니다."
"variance_inputs is from the inputs and the random features, as both are drawn anew.":
  "입력과 무작위 특징을 모두 새로 뽑으므로, variance_inputs는 둘 모두에서 옵니다."
"The function {name} draws each dataset.": "각 데이터셋은 함수 {name}에서 뽑습니다."
"Each dataset has n = {count}.": "각 데이터셋의 크기는 n = {count}입니다."
The estimates were made elsewhere.: 추정치는 다른 곳에서 계산했습니다.
The errors take the datasets to be independent.: 오차는 데이터셋이 서로 독립이라고 보고 계산했습니다.
"The loss is the {0}.": "손실은 {0}입니다."
"The true function is {formula}.": "참 함수는 {formula}입니다."
"The noise is {setting}.": "잡음은 {setting}입니다."
"The test distribution is {setting}.": "테스트 분포는 {setting}입니다."
"The table has {count} rows, and the target {column}.": "표에는 {count}개 행이 있고, 목표값은 {column}입니다."
"The generator has the settings {settings}.": "생성 함수의 설정은 {settings}입니다."
"The key {key} takes {count} values, from {low} to {high}.": "{key} 설정은 {low}부터 {high}까지 {count}개의 값을 갖습니다."
"The key {key} takes the values {0}.": "{key} 설정의 값은 {0}입니다."
"The scenario “{name}” has the default settings.": "시나리오 “{name}”의 설정은 기본값입니다."
"The scenario “{name}” has {settings}.": "시나리오 “{name}”의 설정은 {settings}입니다."
"The {count} runs are all the combinations.": "실행 {count}개는 모든 조합입니다."
"The {count} runs are some of the combinations.": "실행 {count}개는 조합의 일부입니다."
"{0} is {name}, whose true value varies between datasets.": "{0}은 {name}이며, 참값은 데이터셋마다 다릅니다."
"{0} is {name}, with the true value {1}.": "{0}은 {name}이며, 참값은 {1}입니다."
The estimand: 추정 대상
One estimand: 한 추정 대상
"The estimand is {name}.": "추정 대상은 {name}입니다."
"One estimand is {name}.": "한 추정 대상은 {name}입니다."
"The method is {0}.": "방법은 {0}입니다."
"The methods are {0}.": "방법은 {0}입니다."
"The basis is {setting}.": "기저는 {setting}입니다."
Each method is tuned on each dataset.: 각 방법은 데이터셋마다 튜닝합니다.
"The grid has {count} values of {name}, from {low} to {high}.":
  "격자에는 {low}부터 {high}까지 {name} 값이 {count}개 있습니다."
"The measures are {0}, each with its standard error.": "평가 지표는 {0}이며, 각각 표준오차를 함께 제시합니다."
"Intervals and tests have the level {0}, and the null value is {1}.":
  "구간과 검정의 수준은 {0}이고, 귀무값은 {1}입니다."
"0, but {values}": "0 (단, {values})"
"Each run has {0} datasets.": "각 실행의 데이터셋은 {0}개입니다."
"Each run that draws datasets has {0} datasets.": "데이터셋을 뽑는 각 실행의 데이터셋은 {0}개입니다."
"Each run averages over the noise exactly, and so needs one fit.":
  각 실행은 잡음에 대한 평균을 정확히 계산하므로 적합 하나로 충분합니다.
"The seed is {0}.": "시드는 {0}입니다."
Runs for the same problem share their datasets.: 같은 문제의 실행은 데이터셋을 공유합니다.
"The software is {versions}.": "소프트웨어는 {versions}입니다."
"The errors take the fits to be independent, and do not cover the choice of points.":
  "오차는 적합이 서로 독립이라고 보고 계산했으며, 점의 선택은 포함하지 않습니다."
"If the truth was observed with noise, the bias holds that noise: pass noisy=True.":
  "참값에 잡음이 섞여 있으면 편향에 그 잡음이 들어갑니다: noisy=True를 넘기십시오."
"The split is for training on N = {count} rows, and does not carry over to another N.":
  "이 분해는 N = {count}행으로 훈련할 때의 것이며, 다른 N에는 그대로 적용되지 않습니다."
One table cannot wholly separate the bias from the noise.: 표 하나로는 편향과 잡음을 완전히 나눌 수 없습니다.
"The loss is not split, as the training rows do not hold {sets} disjoint sets of N = {count}.":
  "훈련 행으로 크기 N = {count}인 겹치지 않는 집합 {sets}개를 만들 수 없어서 손실을 나누지 않았습니다."
A smaller N gives bias and variance.: N을 줄이면 편향과 분산을 얻습니다.
"Every fit sees all the training rows, so at most {count} are made.":
  "모든 적합이 전체 훈련 행을 보므로 최대 {count}개만 만듭니다."
The losses are those of the tested periods.: 손실은 테스트한 기간의 것입니다.
A later period may be harder to predict.: 그 뒤의 기간은 예측하기 더 어려울 수 있습니다.
The errors cover the choice of subsamples and of test rows.: 오차에는 부분 표본과 테스트 행의 선택이 들어 있습니다.
"They do not cover the rest of the table being one sample, or rows that depend on each other.":
  표 자체가 표본 하나라는 점과 행 사이의 의존성은 들어 있지 않습니다.
"The errors cover the choice of subsamples and of test rows, and the table being one sample.":
  "오차에는 부분 표본과 테스트 행의 선택, 그리고 표가 표본 하나라는 점이 들어 있습니다."
They take its rows to be independent.: 행은 서로 독립이라고 봅니다.
They take its groups to be independent.: 그룹은 서로 독립이라고 봅니다.
"Bootstrap samples share rows, so the variance is not that of fresh data: for one nearest neighbour it reads about 0.6 of it.":
  "부트스트랩 표본은 행을 공유하므로 분산이 새 데이터의 분산과 다릅니다: 최근접 이웃 하나에서는 그 0.6배쯤으로 나옵니다."
"The main prediction comes from {count} fits at a time, so the split between bias and variance is approximate.":
  "대표 예측을 한 번에 적합 {count}개로 정하므로, 편향과 분산의 분해는 근사입니다."
A smaller N allows more fits.: N을 줄이면 적합을 더 많이 쓸 수 있습니다.

# The setup
model: 모형
identity: 항등식
truth: 참값
level: 수준
test: 테스트
read as: 읽은 방식
sheet: 시트
left out: 뺀 열
training: 훈련
"t = h(x) + ε, where ε has mean 0 and variance 1/β = sd²": "t = h(x) + ε. ε의 평균은 0, 분산은 1/β = sd²"
"bias² = ∫(ȳ − h)², variance = ∫E[(y − ȳ)²], noise = ∫sd², where ȳ = E[y]":
  "편향² = ∫(ȳ − h)², 분산 = ∫E[(y − ȳ)²], 잡음 = ∫sd². 여기서 ȳ = E[y]"
"{0}, with the grid value picked on each dataset": "{0}. 격자값은 데이터셋마다 고름"
y is the posterior mean of a Gaussian process: y는 가우시안 과정의 사후 평균
"y minimises {formula}": "y는 {formula} 값을 최소화"
"y(x) = wᵀφ(x), by least squares on functions that are chosen one at a time":
  y(x) = wᵀφ(x). 하나씩 고른 함수에 대한 최소제곱
"y(x) = wᵀφ(x), by least squares on the subset of the functions that fits best":
  y(x) = wᵀφ(x). 가장 잘 맞는 함수의 부분집합에 대한 최소제곱
"y(x) = wᵀφ(x), where w is the posterior mean under the prior N(0, I/α)":
  "y(x) = wᵀφ(x). w는 사전 분포 N(0, I/α)에서의 사후 평균"
"y(x) = wᵀφ(x), where w minimises the squared errors plus λ‖w‖²":
  y(x) = wᵀφ(x). w는 제곱 오차와 λ‖w‖²의 합을 최소화
"y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)² + λ‖w‖₁": y(x) = wᵀφ(x). w는 Σ(t − wᵀφ)² + λ‖w‖₁ 값을 최소화
"y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)² on the leading principal components":
  y(x) = wᵀφ(x). w는 앞쪽 주성분에서 Σ(t − wᵀφ)² 값을 최소화
"y(x) = wᵀφ(x), where w minimises Σ(t − wᵀφ)²": y(x) = wᵀφ(x). w는 Σ(t − wᵀφ)² 값을 최소화
"y(x) = wᵀφ(x), where w takes gradient steps from 0 on the mean of (t − wᵀφ)²":
  y(x) = wᵀφ(x). w는 0에서 시작해 (t − wᵀφ)²의 평균에 대해 경사 하강
y(x) comes from a polynomial fitted with Gaussian weights about x:
  y(x)는 x 주위의 가우시안 가중치로 적합한 다항식의 값
"y(x) is a network, after steps on the mean loss of all its training points":
  y(x)는 모든 훈련 점의 평균 손실로 학습한 신경망
"{level} for intervals and tests, with the null value {0}": "구간과 검정에 {level}, 귀무값은 {0}"
"{engine}, {count} datasets, seed {seed}": "{engine}, 데이터셋 {count}개, 시드 {seed}"
"{count} datasets": "데이터셋 {count}개"
"seed {seed}": "시드 {seed}"
exact from one fit: 적합 하나로 정확히 계산
from one fit: 적합 하나로 계산
"replay of number {number} alone": "{number}번만 재현"
resampling: 재표집
given fits: 주어진 적합
given estimates: 주어진 추정치
estimates that were made elsewhere: 다른 곳에서 계산한 추정치
"given predictions at {count} points": "점 {count}개에서 주어진 예측"
"{file}, {count} rows ({dropped} more dropped for missing values)":
  "{file}, {count}행 (결측값 때문에 {dropped}행을 더 뺌)"
"{encoding}, {0}-separated, decimal {1}": "{encoding}, 구분 기호는 {0}, 소수 기호는 {1}"
comma: 쉼표
semicolon: 쌍반점
tab: "탭"
space: 공백
point: 마침표
"{column}, classes {classes}; the positive class is {positive}":
  "{column}, 클래스 {classes}; 양성 클래스는 {positive}"
"{column}, classes {classes}": "{column}, 클래스 {classes}"
"N = {count} of {total} rows, {0}": "{total}행 중 N = {count}, {0}"
"N = {count} of {total} rows": "{total}행 중 N = {count}"
"N = {count} of {total} rows in {groups} groups, {0}": "그룹 {groups}개의 {total}행 중 N = {count}, {0}"
"{count} rows in {groups} groups, {0}": "그룹 {groups}개의 {count}행, {0}"
"{count} rows, {0}": "{count}행, {0}"
"{file}, {count} rows": "{file}, {count}행"
disjoint: 겹치지 않게
"in rounds of {count}": "라운드마다 {count}개"
"in {count} rotating folds": "순환 폴드 {count}개"
"in {count} periods, {0}": "기간 {count}개, {0}"
each later than its training rows: 각각 훈련 행보다 나중
"after a gap of {count} times": "시점 {count}개의 간격을 둠"
held out: 따로 떼어 둠
given: 주어짐

# The glossary
This is how far the mean fit is from the truth.: 평균 적합이 참값에서 얼마나 떨어져 있는지입니다.
It is high if the model underfits.: 모델이 과소적합하면 커집니다.
It is high if the model overfits.: 모델이 과대적합하면 커집니다.
"This is the loss of the central fit, beyond the noise.": 중심 적합의 손실 중 잡음을 넘는 부분입니다.
This is the loss of the mean fit.: 평균 적합의 손실입니다.
This is the loss of the central fit.: 중심 적합의 손실입니다.
"Without the true function, its two causes cannot be told apart.":
  참 함수를 모르면 두 원인을 구별할 수 없습니다.
This is how much the fit changes between datasets.: 데이터셋에 따라 적합이 얼마나 달라지는지입니다.
This is what the changes of the fit add to the loss.: 적합의 변동이 손실에 더하는 양입니다.
They can also mend a wrong vote.: 변동이 틀린 투표를 바로잡을 수도 있습니다.
This is the loss that even the true function has.: 참 함수에도 남는 손실입니다.
No model can remove it.: 어떤 모델로도 없앨 수 없습니다.
This is the expected loss without the noise.: 기대 손실에서 잡음을 뺀 것입니다.
This is the mean loss of a fit on new data.: 새 데이터에 대한 적합의 평균 손실입니다.
"This is the expected loss, measured again on new noisy targets.":
  잡음이 있는 새 목표값으로 다시 측정한 기대 손실입니다.
"This is the loss of a fit on its own training data, which is too optimistic.":
  "자기 훈련 데이터에 대한 적합의 손실이며, 지나치게 낙관적입니다."
"This is an estimate of the expected loss that needs no true function: {0}.":
  "참 함수 없이 기대 손실을 추정한 값입니다({0})."
This is the mean of the estimate less the true value.: 추정치에서 참값을 뺀 것의 평균입니다.
"This is the typical distance of the estimate from a fit's own expected loss.":
  추정치가 그 적합의 기대 손실에서 보통 얼마나 떨어져 있는지입니다.
"This is how closely the estimate follows a fit's own expected loss.":
  추정치가 그 적합의 기대 손실을 얼마나 잘 따라가는지입니다.
This is the loss of a fit to all the training rows.: 전체 훈련 행으로 학습한 적합의 손실입니다.
This is how much the last doubling of the training rows lowered the loss.:
  훈련 행을 마지막으로 두 배 늘렸을 때 손실이 줄어든 양입니다.
This is how much the mean of fits to parts of the rows beats one fit to all of them.:
  일부 행으로 학습한 적합들의 평균이 전체 행으로 학습한 적합 하나보다 나은 정도입니다.
"This is a lower bound on the {0}, from a reference model.": "참조 모델로 구한 {0}의 하한입니다."
"This is the loss of the best constant, which ignores the inputs.":
  입력을 무시하는 최적 상수의 손실입니다.
"This is the textbook's estimate of the bias², which is slightly too high.":
  "교과서의 편향² 추정치이며, 조금 높게 나옵니다."
"This is the textbook's estimate of the variance, which is slightly too low.":
  "교과서의 분산 추정치이며, 조금 낮게 나옵니다."
This is the excess loss that the model would keep with unlimited data.:
  데이터가 무한히 많아도 모델에 남는 초과 손실입니다.
"This is the rest of the excess loss, which comes from having few data.":
  "나머지 초과 손실이며, 데이터가 적어서 생깁니다."
"This is the part of the variance that comes from {0}.": "분산 중에서 다음 원인의 몫입니다: {0}."
the noise in the targets: 목표값의 잡음
which inputs were drawn: 어떤 입력이 뽑혔는지
where the training inputs happen to lie: 훈련 입력이 우연히 놓인 위치
the noise in the training targets: 훈련 목표값의 잡음
"the seed, which gives the learner's own random numbers, such as random features":
  무작위 특징 같은 학습기 자체의 난수를 정하는 시드
"the inputs and the noise acting together, as the same noise does more harm at some inputs":
  입력과 잡음의 상호작용. 같은 잡음도 어떤 입력에서는 더 해롭습니다
"the inputs and the seed acting together, as a seed suits some inputs better than others":
  입력과 시드의 상호작용. 한 시드가 어떤 입력에는 더 잘 맞습니다
"the noise and the seed acting together, as the seed changes how the noise is fitted":
  잡음과 시드의 상호작용. 시드에 따라 잡음을 적합하는 방식이 달라집니다
"all three acting together, beyond what any one or two of them explain":
  하나나 둘로는 설명되지 않는 세 요인의 상호작용
"This is the {0}, if the inputs are taken as given.": "입력을 주어진 것으로 볼 때의 {0}입니다."
"This is the formula for the {0}, when N is large.": "N이 클 때의 {0} 공식입니다."
This is how uncertain a Bayesian fit says that it is.: 베이즈 적합이 스스로 말하는 불확실성입니다.
"This is the share of the inputs at which the 95% credible band holds the true function.":
  "95% 신용 구간이 참 함수를 포함하는 입력의 비율입니다."
This is the effective number of parameters of the fit.: 적합의 유효 매개변수 수입니다.
"This is the sum of the squared weights, without the constant's.":
  상수항을 뺀 가중치의 제곱합입니다.
This is how far the mean weights are from the true weights.: 평균 가중치가 참 가중치에서 얼마나 떨어져 있는지입니다.
This is how much the weights change from one dataset to another.:
  데이터셋에 따라 가중치가 얼마나 달라지는지입니다.
"This is the number of weights that are not 0, without the constant's.":
  상수항을 빼고 0이 아닌 가중치의 수입니다.
"This is the precision of the noise, as maximum likelihood estimates it.":
  최대 가능도로 추정한 잡음의 정밀도입니다.
This is the log likelihood of the training data under the fit.:
  적합에서 훈련 데이터의 로그 가능도입니다.
"This is the {0} of a single member of the ensemble.": "앙상블 구성원 하나의 {0}입니다."
"This is how much the members differ from each other, which is what averaging gains.":
  "구성원이 서로 얼마나 다른지이며, 평균화로 얻는 이득과 같습니다."
This is the loss of the one grid value that is best over all datasets.:
  모든 데이터셋에 걸쳐 가장 좋은 격자값 하나의 손실입니다.
This is what choosing the value from the data adds to the best fixed loss.:
  데이터로 값을 고르는 것이 최적 고정값의 손실에 더하는 양입니다.
This is how often the tuning chose an end of the grid.: 튜닝이 격자의 끝을 고른 비율입니다.
This is the mean of the metric with this name.: 이 이름을 가진 지표의 평균입니다.
"This is the mean of the metric with this name, for fits to all the training rows.":
  "전체 훈련 행으로 학습한 적합에 대한, 이 이름을 가진 지표의 평균입니다."
This is the mean of the estimates.: 추정치의 평균입니다.
This is the bias as a share of the true value.: 참값에 대한 편향의 비율입니다.
"This is the squared bias, summed over the entries of the estimate.":
  추정치의 모든 성분에 걸쳐 더한 편향의 제곱입니다.
"This is the variance of the estimate over datasets, summed over any entries.":
  "데이터셋에 걸친 추정치의 분산이며, 성분이 여럿이면 모두 더합니다."
This is the standard deviation of the estimate over datasets.:
  데이터셋에 걸친 추정치의 표준편차입니다.
This is the root mean square of the standard errors that the method itself reports.:
  방법이 스스로 보고하는 표준오차의 제곱평균제곱근입니다.
"This is the model se over the empirical se, which is 1 if the method's standard errors are right.":
  "모형 표준오차를 경험적 표준오차로 나눈 것이며, 방법의 표준오차가 맞으면 1입니다."
This is the mean squared distance of the estimate from the true value.:
  추정치와 참값 사이 거리의 제곱의 평균입니다.
"This is how often the method's interval holds the true value.":
  방법의 구간이 참값을 포함하는 비율입니다.
"This is how often the method's interval holds the mean estimate, as if there were no bias.":
  "편향이 없다고 치고, 방법의 구간이 추정치의 평균을 포함하는 비율입니다."
"This is the mean length of the method's intervals.": 방법이 내는 구간의 평균 길이입니다.
"This is how often the method's test rejects the null value.": 방법의 검정이 귀무값을 기각하는 비율입니다.
"This is how often the method's test rejects the null value, although that value is true.":
  귀무값이 참인데도 방법의 검정이 기각하는 비율입니다.
This is the share of datasets on which the method failed or gave NaN.:
  방법이 실패했거나 NaN을 낸 데이터셋의 비율입니다.
"This is the slope of the outcome's logit on that of the prediction; under 1, the predicted probabilities are too extreme.":
  "예측의 로짓에 대한 결과의 로짓의 기울기이며, 1보다 작으면 예측 확률이 너무 극단적입니다."
This is what must be added to each predicted logit to make the mean prediction right.:
  평균 예측을 맞추려면 각 예측 로짓에 더해야 하는 값입니다.

# The titles and questions of the shipped studies
study bagging: 배깅
study bases: 기저 함수
study boundary: 경계에서의 편향
study choosing_lambda: "λ 고르기"
study convergence: 수렴 속도
study cross_validation: 교차 검증
study curse: 차원의 저주
study degree: 다항식의 차수
study double_descent: 이중 하강
study early_stopping: 조기 종료
study extrapolation: 외삽
study forest_features: 포레스트의 분할 후보 입력
study intervals: 기울기의 신뢰 구간
study learning_curve: 학습 곡선
study more_data: 더 많은 데이터
study optimism: 훈련 오차의 낙관
study prml: PRML의 그림 3.5와 3.6
study ridgeless: 벌점 없는 최소제곱
study smoothers: 평활기
study sources: 분산의 원인
study sparsity: 희소성
study structure: 구조 오차와 추정 오차
study subset_or_lasso: 최적 부분집합과 라쏘
study survival: 생존 모형
study training: 신경망의 훈련
study two_points: 점 두 개
study width: 신경망의 너비
"How much of a full tree's variance do ten bagged trees remove?":
  트리 열 개를 배깅하면 완전히 자란 트리의 분산이 얼마나 줄어들까요?
"With 13 weights and its best λ, which basis learns a sine best?":
  "가중치 13개와 가장 좋은 λ를 쓸 때, 어떤 기저가 사인 함수를 가장 잘 배울까요?"
Why is a local line better than a local mean at the edge of the data?:
  데이터의 가장자리에서는 왜 국소 직선이 국소 평균보다 나을까요?
"What does it cost to pick λ from the data, by each of four rules?":
  네 가지 기준으로 데이터에서 λ를 고르면 각각 어떤 대가를 치를까요?
"How fast does a local line converge, if its bandwidth shrinks as N^(-1/5)?":
  대역폭이 N^(-1/5)에 비례해 줄어들면 국소 직선은 얼마나 빨리 수렴할까요?
"Does cross-validation estimate the loss of my own fit, or the mean loss of the method?":
  "교차 검증은 내 적합의 손실을 추정할까요, 방법의 평균 손실을 추정할까요?"
"Why does the nearest of 1,000 points fail as a prediction, as the inputs grow in number?":
  "입력이 많아지면 왜 점 1,000개 중 가장 가까운 점으로도 예측에 실패할까요?"
"How does ridge's λ trade bias for variance on 25 noisy points of a sine?":
  잡음이 있는 사인 함수의 점 25개에서 릿지의 λ는 편향과 분산을 어떻게 맞바꿀까요?
Which polynomial degree fits 25 evenly spaced noisy points of a sine best?:
  잡음이 있는 사인 함수의 등간격 점 25개에는 몇 차 다항식이 가장 잘 맞을까요?
"Why does the loss peak where the weights just match the points, and then fall again?":
  왜 손실은 가중치 수가 점의 수와 같을 때 치솟았다가 다시 떨어질까요?
Does stopping gradient descent early do as well as a ridge penalty?:
  경사 하강법을 일찍 멈추면 릿지 벌점만큼 효과가 있을까요?
Which polynomial is best beyond the data?: 데이터의 범위 밖에서는 어떤 다항식이 가장 좋을까요?
What does a forest gain by letting each split see only some of the inputs?:
  분할마다 입력의 일부만 보게 하면 포레스트는 무엇을 얻을까요?
"Which standard error gives honest 95% intervals for a slope?":
  "어떤 표준오차가 기울기의 올바른 95% 구간을 줄까요?"
How fast do bias² and variance fall as the dataset grows?: 데이터셋이 커지면 편향²과 분산은 얼마나 빨리 줄어들까요?
"Can more data make the loss worse, and does the right λ prevent that?":
  데이터가 많아져서 손실이 나빠질 수 있을까요? 알맞은 λ는 그것을 막을까요?
Why can the training error not pick the right complexity?: 왜 훈련 오차로는 알맞은 복잡도를 고를 수 없을까요?
"What do Figures 3.5 and 3.6 of PRML show, in true squared error?":
  PRML의 그림 3.5와 3.6은 참 제곱 오차로 보면 무엇을 보여 줄까요?
How does least squares of minimum norm fare as the inputs outnumber the points?:
  입력이 점보다 많아지면 최소 노름 최소제곱은 어떻게 될까요?
"At the same degrees of freedom, which smoother learns a sine best?":
  자유도가 같을 때 어떤 평활기가 사인 함수를 가장 잘 배울까요?
Where does the variance of a random-feature model come from?:
  무작위 특징 모델의 분산은 어디에서 올까요?
When does the lasso beat ridge?: 라쏘는 언제 릿지보다 나을까요?
"How much of the loss is the basis's fault, and how much the data's?":
  손실 중 얼마가 기저 탓이고 얼마가 데이터 탓일까요?
"Does the best subset beat the lasso, if each is tuned on a validation set?":
  각각 검증 집합으로 튜닝하면 최적 부분집합이 라쏘보다 나을까요?
"How well do three survival models estimate a hazard ratio, if the hazard is constant or rises?":
  "위험이 일정할 때와 증가할 때, 세 생존 모형은 위험비를 얼마나 잘 추정할까요?"
"Where does a network's variance come from, as it trains?": 훈련이 진행될 때 신경망의 분산은 어디에서 올까요?
"Given two points of a sine, is a line or a constant the better model?":
  사인 함수의 점 두 개가 주어지면 직선과 상수 중 어느 모델이 나을까요?
Does a wider network have more variance?: 신경망이 넓어지면 분산도 커질까요?

# Solving for a setting
"Solving for {key}": "{key} 값 구하기"
at least: 이상
at most: 이하
status: 상태
solved: 구함
always: 항상 만족
never: 만족하지 않음
answer: "답"
answers: "답"
runs of the search: 탐색한 실행
Each answer.: 각 답입니다.
The runs of the search.: 탐색에 쓴 실행입니다.
"The dashed line is the target, and an upright band is an answer's 95% interval.":
  "점선은 목표이고, 세로 띠는 답의 95% 구간입니다."
"The search over {key} took {count} runs, with {total} datasets in all, from the seed {seed}.":
  "{key} 탐색에는 시드 {seed}에서 실행 {count}개, 데이터셋 {total}개를 썼습니다."
"An answer's interval comes from a curve through the nearest runs, or from two runs around it.":
  답의 구간은 가까운 실행들에 맞춘 곡선이나 답을 사이에 둔 두 실행에서 구했습니다.
"The interval{0} is wider than rtol={rtol}.": "구간{0}이 rtol={rtol}보다 넓습니다."
" for {setting}": "({setting})"
"Either L is spent, or more datasets would not narrow it, as on a table.":
  "L을 다 썼거나, 표에서처럼 데이터셋을 늘려도 구간이 좁아지지 않습니다."
"The search{0} could not run {setting} ({cause}).": "탐색{0}에서 {setting} 값은 실행할 수 없었습니다 ({cause})."
study sample_size: 예측 모형의 표본 크기
How many patients does a logistic model need for a calibration slope of 0.9?:
  로지스틱 모형의 보정 기울기가 0.9가 되려면 환자가 몇 명 필요할까요?
A language model made the translation of this report.: 이 보고서는 언어 모델이 번역했습니다.

# Warnings, remarks and advice. A language model made this translation, and no native speaker has checked it.

# Parts of many sentences
" at {name} = {value}": " ({name} = {value})"
" at {count} values of {name}, from {low} to {high}": " ({name} 값 {count}개, {low} ~ {high})"
"{count} of {total} datasets": "데이터셋 {total}개 중 {count}개"
"{count} of {total} draws": "추출 {total}번 중 {count}번"
"{count} of {total} rounds": "라운드 {total}개 중 {count}개"
"{count} of {total} fits": "적합 {total}개 중 {count}개"
"first on {0} {number}": "처음은 {0} {number}"
draw: 추출
round: 라운드
"{0} and {1}": "{0} 및 {1}"
"{count} more": "그 밖의 {count}개"
the basis: 기저
the loss: 손실
"(Likewise {names}.)": "({names}도 마찬가지입니다.)"
a larger L: 더 큰 L
more nodes: 더 많은 적분점
more test rows: 더 많은 테스트 행
a larger table: 더 큰 표
fewer failed datasets: 더 적은 실패

# Tails and errors
A larger L would tell whether that is chance.: L을 늘리면 우연인지 알 수 있습니다.
"A few datasets weigh much more than the rest in {0}{1}, and {count} datasets are too few to show that its interval holds, so check it with L={more}.":
  "{0}에서 일부 데이터셋의 비중이 나머지보다 훨씬 크고{1}, 데이터셋 {count}개로는 그 구간이 맞는지 알 수 없으므로 L={more} 설정으로 확인하십시오."
"{count} datasets cannot show whether a rarer dataset would give a far larger value, so check the numbers with L={more} before you publish them.":
  "데이터셋 {count}개로는 더 드문 데이터셋에서 훨씬 큰 값이 나올지 알 수 없으므로, 수치를 발표하기 전에 L={more} 설정으로 확인하십시오."
"{count} datasets are too few to check the errors, so the terms are marked unreliable.":
  "데이터셋 {count}개는 오차를 점검하기에 너무 적어서, 각 항을 신뢰할 수 없다고 표시했습니다."
"{count} datasets are too few to check the errors, so {0} is marked unreliable.":
  "데이터셋 {count}개는 오차를 점검하기에 너무 적어서, {0} 항을 신뢰할 수 없다고 표시했습니다."
"{count} datasets are too few to check the errors, so {0} are marked unreliable.":
  "데이터셋 {count}개는 오차를 점검하기에 너무 적어서, {0} 항을 신뢰할 수 없다고 표시했습니다."
"Set L={count} or more.": "L을 {count} 이상으로 설정하십시오."
"Use expected_loss, which has the noise exactly.": 잡음을 정확히 포함하는 expected_loss를 쓰십시오.
engine=integrated averages over the noise exactly.: engine=integrated는 잡음에 대한 평균을 정확히 계산합니다.
"The noise has rare, huge values, which most runs miss.": "잡음에 드물고 매우 큰 값이 있는데, 대부분의 실행에서는 그런 값이 나오지 않습니다."
"So these terms tend to read low, and are marked unreliable: {terms}.":
  "그래서 다음 항은 낮게 나오는 경향이 있으며, 신뢰할 수 없다고 표시했습니다: {terms}."
"A larger L may only raise the mean, so quote the median.": L을 늘려도 평균이 커지기만 할 수 있으므로 중앙값을 인용하십시오.
"The training error has such outliers too, so they come from the noise or h.":
  "훈련 오차에도 그런 이상값이 있으므로, 원인은 잡음이나 h입니다."
"The mean loss is unreliable{0}: {1}.": "평균 손실을 신뢰할 수 없습니다{0}: {1}."
"{term} is unreliable{0}: {1}.": "{term} 항을 신뢰할 수 없습니다{0}: {1}."
"{count} of {total} {0}s hold {1} of {2} (simlab drew more than L for this check)":
  "{0} {total}개 중 {count}개가 {2}의 {1}를 차지합니다 (이 점검에는 L개보다 많이 뽑았습니다)"
"{count} of {total} {0}s hold {1} of {2}": "{0} {total}개 중 {count}개가 {2}의 {1}를 차지합니다"
"1 of {total} 1 of {total} {0}s holds {1} of {2}": "{0} {total}개 중 하나가 {2}의 {1}를 차지합니다"
"the variation in {0}": "{0} 변동"
"up to {share}": "최대 {share}"
over 99%: "99% 이상"
"Use expected_loss, which is the same quantity without the test noise.":
  테스트 잡음이 없는 같은 양인 expected_loss를 쓰십시오.
"For steadier fits, try a larger N.": 적합을 안정시키려면 N을 늘리십시오.
"For steadier fits, try {0} or a larger N.": "적합을 안정시키려면 N을 늘리거나 다음을 시도하십시오: {0}."
a larger λ: 더 큰 λ
a larger α: 더 큰 α
fewer steps: 더 적은 반복
fewer components: 더 적은 주성분
a larger bandwidth: 더 넓은 대역폭
more neighbours: 더 많은 이웃
a smaller depth: 더 얕은 깊이
a penalty (learner=ridge): 벌점(learner=ridge)
fewer inputs: 더 적은 입력
a smaller basis.M: 더 작은 basis.M
evenly spread inputs (inputs=stratified): 고르게 퍼진 입력(inputs=stratified)
"Raise nodes above {count}.": "nodes를 {count}보다 크게 설정하십시오."
"The quadrature is too coarse{0}: too few nodes hold most of {term}, so it is marked unreliable, with the terms that depend on it.":
  "수치 적분이 너무 성깁니다{0}: 몇 안 되는 적분점이 {term}의 대부분을 차지하므로, 이 항과 그에 의존하는 항을 신뢰할 수 없다고 표시했습니다."
"test_error disagrees with expected_loss{0}, so the quadrature is too coarse for the fits, or these have rare spikes.":
  "test_error와 expected_loss가 맞지 않습니다{0}. 수치 적분이 적합에 비해 너무 성기거나, 적합에 드문 뾰족한 값이 있습니다."
"The quadrature is too coarse for {0}: integrals may be off by {share} of their size.":
  "수치 적분이 너무 성깁니다({0}): 적분값이 그 크기의 {share}만큼 틀릴 수 있습니다."
"The best value, {setting}, rests on an unreliable mean.": "가장 좋은 값({setting})은 신뢰할 수 없는 평균에 근거합니다."
"The best value, {setting}, is on the grid's lower edge.": "가장 좋은 값({setting})이 격자의 아래쪽 끝에 있습니다."
"The best value, {setting}, is on the grid's upper edge.": "가장 좋은 값({setting})이 격자의 위쪽 끝에 있습니다."
"If the learner allows {0}, add some to the grid.": "학습기가 허용한다면 격자에 {0}을 더하십시오."
values nearer to 0: "0에 더 가까운 값"
smaller values: 더 작은 값
larger values: 더 큰 값
"rtol={rtol} was not reached: the relative error is {error} at the cap, L = {count}.":
  "rtol={rtol}에 도달하지 못했습니다: 상한인 L = {count}에서 상대 오차가 {error}입니다."
"No L would do: it needs {0}, or a larger rtol.": "L을 늘려도 소용이 없습니다: {0} 또는 더 큰 rtol이 필요합니다."
"It would take about {count} datasets.": "데이터셋이 약 {count}개 필요합니다."
"rtol={rtol} was reached after {count} datasets.": "데이터셋 {count}개에서 rtol={rtol}에 도달했습니다."
"rtol={rtol} was not reached within {count} datasets.": "데이터셋 {count}개로는 rtol={rtol}에 도달하지 못했습니다."
"For the term coverage of this problem, use engine=monte_carlo.":
  이 문제의 coverage 항을 얻으려면 engine=monte_carlo를 쓰십시오.

# Fits, metrics and estimates that fail
"{0} failed{1}, first on {2} {number} ({3}).": "{0}에서 적합이 실패했습니다{1}. 처음은 {2} {number}입니다 ({3})."
it gave NaN: NaN이 나옴
it was not finite: 유한하지 않음
the fit is not finite: 적합이 유한하지 않음
training diverged; lower learner.rate: 훈련이 발산함. learner.rate를 낮추십시오
"{rule} could score no grid value. Add values that smooth more":
  "{rule} 기준으로 평가할 수 있는 격자값이 없음. 더 매끄럽게 하는 값을 더하십시오"
"They are left out there, and the terms are marked unreliable.":
  "그 경우는 계산에서 뺐고, 각 항을 신뢰할 수 없다고 표시했습니다."
They are left out there.: 그 경우는 계산에서 뺐습니다.
"To fit that one alone, run again with replay={number}.": "그것만 적합하려면 replay={number} 설정으로 다시 실행하십시오."
"To try again: {command}": "다시 시도하려면: {command}"
"{count} fits warned, {0}: {warning}": "적합 {count}개에서 경고가 나왔습니다 ({0}): {warning}"
"{count} fits warned, {0}: {warning}.": "적합 {count}개에서 경고가 나왔습니다 ({0}): {warning}."
"fit_batch warned on some datasets: {warning}": "일부 데이터셋에서 fit_batch가 경고를 냈습니다: {warning}"
"fit_batch warned on some datasets: {warning}.": "일부 데이터셋에서 fit_batch가 경고를 냈습니다: {warning}."
"The metric {term} failed on {share} of the fits{0} ({1}).": "지표 {term} 계산이 적합의 {share}에서 실패했습니다{0} ({1})."
"These fits are left out of its mean, which is marked unreliable.":
  "그 적합은 평균에서 뺐고, 평균을 신뢰할 수 없다고 표시했습니다."
No other term is affected.: 다른 항은 영향을 받지 않습니다.
"{term} has no value on {count} of {total} datasets{0}, as a fit passed through a point or a refit failed.":
  "적합이 어느 점을 그대로 지나거나 재적합이 실패해서, 데이터셋 {total}개 중 {count}개에서 {term} 값이 없습니다{0}."
"They are left out of its terms, which are marked unreliable.":
  "그 데이터셋은 해당 항에서 뺐고, 그 항을 신뢰할 수 없다고 표시했습니다."
"The estimate of {name} was NaN or missing on {count} of {total} datasets{0}.":
  "데이터셋 {total}개 중 {count}개에서 {name}의 추정치가 NaN이거나 없습니다{0}."
"The interval or test of {name} was NaN or missing on {count} of {total} datasets{0}.":
  "데이터셋 {total}개 중 {count}개에서 {name}의 구간이나 검정이 NaN이거나 없습니다{0}."
Its terms leave these datasets out.: 해당 항은 그 데이터셋을 빼고 계산했습니다.
So many are lost that the terms are unreliable.: 빠진 것이 너무 많아서 그 항을 신뢰할 수 없습니다.
"Some intervals of {name} have an infinite end, so {term} is unreliable.":
  "{name}의 일부 구간은 끝이 무한대여서 {term} 항을 신뢰할 수 없습니다."
"The method gives {0}, and the true values have {1}.": "방법이 내는 이름은 {0}이고, 참값의 이름은 {1}입니다."
"Give an estimate the name of its true value, and a p-value a name such as {name}.":
  "추정치에는 참값과 같은 이름을, p값에는 {name} 같은 이름을 붙이십시오."
"The level is {level}, so intervals should cover {share} of the time, and tests reject at p ≤ {cut}.":
  "수준이 {level}이므로 구간의 포함 확률은 {share}여야 하고, 검정은 p ≤ {cut}에서 기각합니다."
"If you mean a significance level, give 1 minus it, or call the method's argument alpha.":
  "유의 수준을 뜻했다면 1에서 뺀 값을 주거나, 방법의 인자 이름을 alpha로 바꾸십시오."
"Its infinite log loss is counted as that of {floor}, so the terms depend on that floor.":
  "무한대인 로그 손실을 확률 {floor}의 손실로 계산했으므로, 각 항은 그 하한에 따라 달라집니다."
"On {0}, a fit predicted a mean count of 0 or less where counts occur.":
  "{0}에서, 계수가 나타나는 곳의 평균을 0 이하로 예측했습니다."
"Its infinite deviance is counted as that of {floor}, so the terms depend on that floor.":
  "무한대인 이탈도를 평균 {floor}의 이탈도로 계산했으므로, 각 항은 그 하한에 따라 달라집니다."
"Use a learner whose predictions stay above 0, such as {name}.":
  "{name}처럼 예측이 항상 0보다 큰 학습기를 쓰십시오."
"On {0}, a class that occurs was given no probability.": "{0}에서, 실제로 나타나는 클래스의 확률이 0이었습니다."
"Use loss=brier, or a smoother classifier.": loss=brier 또는 더 매끄러운 분류기를 쓰십시오.

# Learners
"With basis.M={size}, the fits see only the first {used} of the {total} inputs.":
  "basis.M={size}에서는 적합이 입력 {total}개 중 처음 {used}개만 봅니다."
"To use all, set basis.M={size} or more.": "모두 쓰려면 basis.M을 {size} 이상으로 설정하십시오."
"The chosen value is on the grid's edge for {share} of datasets, mostly the {0} one.":
  "데이터셋의 {share}에서 격자의 끝, 주로 {0} 끝의 값이 선택되었습니다."
lower: 아래쪽
upper: 위쪽
"Extend the grid there, if it can be.": 가능하면 그쪽으로 격자를 넓히십시오.
"The fit at the grid value {value} failed on some datasets, so the best fixed value is not known.":
  "일부 데이터셋에서 격자값 {value}의 적합이 실패해서, 가장 좋은 고정값을 알 수 없습니다."
Run the learner without tuning to see why.: 원인을 보려면 튜닝 없이 학습기를 실행하십시오.
"On {0}, {1}, a grid value could not be fitted to the folds, and so was not chosen.":
  "{0}에서({1}) 어떤 격자값은 폴드에 적합할 수 없어서 선택되지 않았습니다."
"A quicker way of fitting did not give the predictions of this estimator's own fit and predict.":
  더 빠른 적합 방법이 이 추정기의 fit과 predict와 같은 예측을 내지 않았습니다.
"So each fit was made in the plain way, which is right but slower.":
  그래서 느리지만 정확한 보통 방법으로 적합했습니다.
"Trees see the input {name} only in steps of about {step}, and its values span {span}, so the results show that rounding.":
  "트리는 입력 {name} 값을 약 {step} 간격으로만 구별하는데 값의 범위는 {span}이어서, 결과에 그 반올림이 나타납니다."
"Subtract the input's offset or rescale it, or put StandardScaler before the tree.":
  입력에서 기준값을 빼거나 척도를 바꾸십시오. 트리 앞에 StandardScaler를 두어도 됩니다.
"On {0}, {1}, gradient descent diverges.": "{0}에서({1}) 경사 하강법이 발산합니다."
"learner.rate={rate} is stable on these, and learner.rate=null is stable on any.":
  "learner.rate={rate} 설정은 이 데이터에서, learner.rate=null은 어떤 데이터에서나 안정적입니다."
"On {0}, the last component that is kept is as large as the next, so rounding chose between them.":
  "{0}에서, 마지막으로 남긴 주성분의 크기가 다음 것과 같아서 반올림 오차가 둘 중 하나를 골랐습니다."
"Keep both or neither, or use random inputs.": 둘 다 남기거나 둘 다 버리십시오. 무작위 입력을 써도 됩니다.
"There are only {count} components, so larger values all give least squares.":
  "주성분이 {count}개뿐이어서, 그보다 큰 값은 모두 최소제곱과 같습니다."
"Least squares has no unique solution, as {0}.": "{0} 최소제곱해가 유일하지 않습니다."
"Least squares has no unique solution at λ = 0, as {0}.": "{0} λ = 0에서 최소제곱해가 유일하지 않습니다."
the basis functions depend on each other: 기저 함수가 서로 종속이어서
there are more weights than points: 가중치가 점보다 많아서
simlab takes the solution with the smallest weights.: simlab은 가중치가 가장 작은 해를 씁니다.
"The design matrix lost rank on {0}, {1}.": "{0}에서({1}) 설계 행렬의 계수가 줄었습니다."
"With little or no penalty their fits are the minimum-norm ones, and may hang on rounding.":
  "벌점이 작거나 없으면 그 적합은 최소 노름 해이며, 반올림 오차에 좌우될 수 있습니다."
"Use ridge with λ above 0, or fewer weights.": "λ가 0보다 큰 릿지를 쓰거나 가중치 수를 줄이십시오."
"The cause may be an input with few different values, or basis=polynomial, for which basis=legendre is steadier.":
  원인은 값의 종류가 적은 입력이나 basis=polynomial일 수 있습니다. 후자라면 basis=legendre가 더 안정적입니다.
"At most {count} functions can be chosen, so larger sizes all give the same fit.":
  "함수는 {count}개까지만 고를 수 있어서, 그보다 큰 크기는 모두 같은 적합을 냅니다."
"learner.module gives every dataset the same start, so the variance leaves out that of the start.":
  "learner.module이 모든 데이터셋에 같은 초깃값을 주므로, 분산에 초깃값의 몫이 빠져 있습니다."
"To include it, build a new module in each call, and set no seed there.":
  "그 몫을 넣으려면 호출할 때마다 새 모듈을 만들고, 그 안에서 시드를 정하지 마십시오."
"Each network sees its {0} scaled to mean 0 and sd 1 on its own rows.":
  "각 신경망은 자기 행에서 평균 0, 표준편차 1로 맞춘 값({0})을 봅니다."
"learner.s={scale} is far under the usual distance to the nearest point, {gap}, so the fit is near 0 between the points.":
  "learner.s={scale} 값이 가장 가까운 점까지의 보통 거리({gap})보다 훨씬 작아서, 점 사이에서 적합이 0에 가깝습니다."
"Raise it, or scale the inputs.": 그 값을 키우거나 입력의 척도를 맞추십시오.
"On {0}, {1}, some x had too few distinct points near for the local polynomial, so a lower degree was fitted there.":
  "{0}에서({1}) 일부 x 근처에 서로 다른 점이 너무 적어서, 그곳에는 더 낮은 차수의 국소 다항식을 적합했습니다."
"Raise the smallest bandwidth, or lower learner.degree.": 가장 작은 대역폭을 키우거나 learner.degree를 낮추십시오.

# Comparisons and stored work
"An unreliable run has a mean that cannot be trusted, and is not ranked.":
  평균을 신뢰할 수 없는 실행에는 순위를 매기지 않습니다.
"A run undercovers if its intervals clearly miss the truth more often than their level allows, and is then not ranked.":
  구간이 명목 수준보다 분명히 더 자주 참값을 놓치는 실행은 포함 확률 부족으로 판정하고 순위를 매기지 않습니다.
"A run overrejects if its test clearly rejects a true null value more often than its level allows, and is then not ranked.":
  검정이 명목 수준보다 분명히 더 자주 참인 귀무값을 기각하는 실행은 과다 기각으로 판정하고 순위를 매기지 않습니다.
"Some runs do not share their datasets with the best run, so their differences have larger errors.":
  일부 실행은 가장 좋은 실행과 데이터셋을 공유하지 않아서 차이의 오차가 더 큽니다.
"No L would settle the tie of {names}: only {0} would.": "{names}의 동률은 L을 늘려도 가려지지 않으며, 필요한 것은 {0}입니다."
"These runs have different {0}, so each is ranked only against the runs with the same problem.":
  "이 실행들은 문제가 서로 달라서({0}), 같은 문제의 실행끼리만 순위를 매깁니다."
"These runs differ only in their seed, so chance alone decides their order.":
  이 실행들은 시드만 다르므로 순서는 우연으로 정해집니다.
"These jobs have failed or are unfinished, and are left out: {names}.":
  "다음 작업은 실패했거나 끝나지 않아서 뺐습니다: {names}."
"The job {name} is left out: {0}.": "작업 {name} 결과는 뺐습니다: {0}."
"failed ({cause})": "실패 ({cause})"
"unfinished ({count} datasets done)": "끝나지 않음 (데이터셋 {count}개 완료)"
"unfinished ({cause})": "끝나지 않음 ({cause})"
"The ranking changes with N: {other} is better with {rows} rows, and {best} has the lowest loss with all the training rows.":
  "순위가 N에 따라 바뀝니다: {rows}행에서는 {other} 쪽이 낫고, 전체 훈련 행에서는 {best} 쪽의 손실이 가장 낮습니다."
"These runs were computed with different versions of {0}.": "이 실행들은 서로 다른 버전({0})으로 계산했습니다."
"The {count} stored datasets were computed again, as their checkpoint came from another processor.":
  "체크포인트가 다른 프로세서에서 만들어져서, 저장된 데이터셋 {count}개를 다시 계산했습니다."
"An earlier simlab made this run, and its errors cover only the draws.":
  "이전 버전의 simlab이 만든 실행이어서, 오차에는 데이터셋 추출의 몫만 들어 있습니다."
Run its config.yaml again for errors that also cover the nodes and any undecided votes.:
  적분점과 가려지지 않은 투표까지 포함한 오차를 얻으려면 config.yaml을 다시 실행하십시오.
"The module {module} differs from its file, which you may have edited after you imported it.":
  "모듈 {module} 내용이 파일과 다릅니다. 가져온 뒤에 파일을 고쳤을 수 있습니다."
Its code in memory was used.: 메모리에 있는 코드를 썼습니다.
"To use the file, call {call}.": "파일을 쓰려면 {call} 함수를 호출하십시오."
"{key}: your code uses a global random generator, so workers and resumed runs repeat its numbers.":
  "{key}: 코드가 전역 난수 생성기를 써서, 작업 프로세스와 재개한 실행이 같은 난수를 되풀이합니다."
"Draw from a sampler's rng, from an estimator's random_state, or from np.random.":
  "표본 함수의 rng, 추정기의 random_state 또는 np.random에서 난수를 뽑으십시오."
"{key} has no effect: {0}.": "{key} 설정은 효과가 없습니다: {0}."
"{key} has no effect on some jobs: {0}.": "{key} 설정은 일부 작업에 효과가 없습니다: {0}."
a class is drawn with the probability h(x): 클래스를 확률 h(x)로 뽑습니다
h is not linear: h가 선형이 아닙니다
your function draws the data: 사용자의 함수가 데이터를 뽑습니다
your function gives no points to test on: 사용자의 함수가 테스트할 점을 주지 않습니다
the data come from a table: 데이터를 표에서 가져옵니다
data.test_path gives the test rows: data.test_path가 테스트 행을 정합니다
data.test_size gives one fixed split: data.test_size가 고정된 분할 하나를 정합니다
the targets are no classes: 목표값이 클래스가 아닙니다
"learner is {option}": "학습기가 {option}입니다"
"basis is {option}": "기저가 {option}입니다"
"inputs is {option}": "입력이 {option}입니다"
"noise is {option}": "잡음이 {option}입니다"
"data is {option}": "데이터가 {option}입니다"
"{key} is not set": "{key} 설정이 없습니다"
the table is no workbook: 표가 통합 문서가 아닙니다
no key uses that name: 그 이름을 쓰는 설정이 없습니다
"simlab takes only a launcher and its settings from Hydra's own keys":
  Hydra의 설정 중에서는 런처와 그 설정만 씁니다
the grid sets it: 격자가 그 값을 정합니다
"the grid sets it, unless learner.param is null": learner.param이 null이 아니면 격자가 그 값을 정합니다
"learner.by is {rule}, not {other}": "learner.by가 {other} 아닌 {rule}입니다"
"each fit gets a seed of its own, from seed": 적합마다 seed에서 만든 자기 시드를 받습니다
learner.module gives the network: learner.module이 신경망을 정합니다
learner.width gives the layers: learner.width가 층을 정합니다
metrics has no kfold: metrics에 kfold가 없습니다
the learner gives no estimates: 학습기가 추정치를 내지 않습니다
metrics has nothing that tests a fit: metrics에 적합을 테스트하는 지표가 없습니다
"{learner} sees the raw inputs": "{learner} 학습기는 입력을 그대로 봅니다"
"{learner} has no parameter to vary": "{learner} 학습기에는 바꿀 매개변수가 없습니다"
"{option} has no such key": "{option}에는 그런 설정이 없습니다"
with fixed inputs one fit gives the exact answer: 입력이 고정되어 있으면 적합 하나로 정확한 답이 나옵니다
replay fits one dataset: replay는 데이터셋 하나만 적합합니다
"the cluster's workers do the fitting": 클러스터의 작업자가 적합합니다

# Advice on a table
"The loss with all rows is {0}, so this run cannot tell what would help.":
  "전체 행으로 학습한 손실이 확실하지 않아서({0}), 이 실행으로는 무엇이 도움이 될지 알 수 없습니다."
not known: 알 수 없음
"By the Brier score of the model's probabilities, which shows more than the 0–1 loss, {0}.":
  "0–1 손실보다 많은 것을 보여 주는 브라이어 점수로 보면, {0}."
score: 점수
"The last doubling of rows, from {half} to {rows}, lowered the {0} by {1}.":
  "행을 {half}개에서 {rows}개로 두 배 늘렸을 때 {0} 감소량은 {1}입니다."
"the last doubling of rows, from {half} to {rows}, lowered the {0} by {1}":
  "행을 {half}개에서 {rows}개로 두 배 늘렸을 때 {0} 감소량은 {1}입니다"
"Averaging fits to parts of the rows already lowers the {0} by {1}.":
  "일부 행으로 학습한 적합들을 평균하기만 해도 {0} 감소량이 {1}입니다."
"averaging fits to parts of the rows already lowers the {0} by {1}":
  "일부 행으로 학습한 적합들을 평균하기만 해도 {0} 감소량이 {1}입니다"
"A reference model (linear with products, plus boosting) lowers the {0} by {1}.":
  "참조 모델(곱 항이 있는 선형 모델과 부스팅)의 {0} 감소량은 {1}입니다."
"a reference model (linear with products, plus boosting) lowers the {0} by {1}":
  "참조 모델(곱 항이 있는 선형 모델과 부스팅)의 {0} 감소량은 {1}입니다"
"The variance adds {0}.": "분산이 더하는 양은 {0}입니다."
"the variance adds {0}": "분산이 더하는 양은 {0}입니다"
"{value} (95% interval {low} to {high}), which is {share} of the {0} with {1}":
  "{value}(95% 구간 {low} ~ {high}), 곧 {1}으로 학습한 {0}의 {share}"
"{value} (95% interval {low} to {high})": "{value}(95% 구간 {low} ~ {high})"
all rows: 전체 행
half of the rows: 절반의 행
"So more rows {0} most, though the next doubling usually gains less.":
  "따라서 행을 늘리는 것이 가장 {0}. 다만 다음 번 두 배의 이득은 보통 더 작습니다."
"So less variance {0} most: average several models, as bagging does.":
  "따라서 분산을 줄이는 것이 가장 {0}: 배깅처럼 여러 모델을 평균하십시오."
"So less bias {0} most: try a model of another kind.": "따라서 편향을 줄이는 것이 가장 {0}: 다른 종류의 모델을 써 보십시오."
would help: 도움이 됩니다
may help: 도움이 될 수 있습니다
A smoother model may help too.: 더 매끄러운 모델도 도움이 될 수 있습니다.
A more flexible model may help too.: 더 유연한 모델도 도움이 될 수 있습니다.
"Leave out {column}, and run again to see what would help.": "무엇이 도움이 될지 보려면 {column} 열을 빼고 다시 실행하십시오."
"The loss is 0, so there is nothing to gain.": 손실이 0이어서 더 얻을 것이 없습니다.
"The loss is near the noise, as far as this table can show.": "이 표로 알 수 있는 한, 손실은 잡음 수준에 가깝습니다."
"the score is near the noise, as far as this table can show": 이 표로 알 수 있는 한 잡음 수준에 가깝습니다
"Neither the last doubling of rows, nor less variance, nor a reference model gains over {share} of it.":
  "행을 두 배로 늘려도, 분산을 줄여도, 참조 모델을 써도 이득은 {share} 이하입니다."
New columns may help.: 새로운 열이 도움이 될 수 있습니다.
"This table cannot tell what would help, as every gain that it measures could be 0, or is tiny.":
  "측정한 이득이 모두 0일 수 있거나 아주 작아서, 이 표로는 무엇이 도움이 될지 알 수 없습니다."
"this table cannot tell what would help, as every gain that it measures could be 0, or is tiny":
  "측정한 이득이 모두 0일 수 있거나 아주 작아서, 이 표로는 무엇이 도움이 될지 알 수 없습니다"
"As a share of the {0}, the gain is at most {1}.": "{0} 대비 이득의 상한은 {1}입니다."
"{share} for {0} and {1}": "{0} {share} 및 {1}"
"{share} for {0}": "{0} {share}"
the last doubling of rows: 행을 두 배로 늘릴 때
less variance: 분산을 줄일 때
less bias: 편향을 줄일 때

# Tables
"The best {name} changes with the number of rows: it is {few} for N = {rows}, and {many} for all {total} training rows.":
  "가장 좋은 {name} 값이 행 수에 따라 바뀝니다: N = {rows}에서는 {few}, 전체 훈련 행 {total}개에서는 {many}입니다."
"The model is worse than the best constant, which ignores the inputs.":
  이 모델은 입력을 무시하는 최적 상수보다 나쁩니다.
"The model is not clearly better than the best constant, which ignores the inputs.":
  이 모델은 입력을 무시하는 최적 상수보다 뚜렷하게 낫지 않습니다.
"One class has only {share} of the rows, so a model that never predicts it has a low 0–1 loss.":
  "한 클래스가 행의 {share}뿐이어서, 그 클래스를 전혀 예측하지 않는 모델도 0–1 손실이 낮습니다."
"Use loss=log, or 'metrics=[roc_auc]'.": "loss=log 또는 'metrics=[roc_auc]'를 쓰십시오."
"The test rows are only {count} groups, too few to tell the errors, so the terms are marked unreliable.":
  "테스트 행의 그룹이 {count}개뿐이어서 오차를 알 수 없으므로, 각 항을 신뢰할 수 없다고 표시했습니다."
"{count} are needed.": "{count}개가 필요합니다."
"The column {column} gives the target away, even alone.": "{column} 열은 그것만으로도 목표값을 드러냅니다."
"Each of the columns {columns} gives the target away, even alone.":
  "{columns} 열은 각각 그것만으로도 목표값을 드러냅니다."
List a column in data.ignore if you will not know it at the time of a prediction.:
  예측할 때 알 수 없는 열은 data.ignore에 넣으십시오.
"If the columns only share a trend with the target, set data.time.":
  그 열이 목표값과 추세만 같다면 data.time을 설정하십시오.
"This learner uses the columns in their own units, and their standard deviations range from {0} to {1}.":
  "이 학습기는 열을 원래 단위 그대로 쓰는데, 열의 표준편차가 {0}부터 {1}까지 서로 다릅니다."
"So the widest columns decide the fit, and scaling the columns may lower the loss.": "따라서 퍼짐이 큰 열이 적합을 좌우하므로, 열을 표준화하면 손실이 낮아질 수 있습니다."
"The target {0} has only {count} values, which are treated as numbers.": "목표 {0}의 값은 {count}가지뿐이며, 숫자로 취급합니다."
"If they are classes, set loss=zero_one or loss=brier.": "클래스라면 loss=zero_one 또는 loss=brier 설정을 쓰십시오."
"A fit to {rows} rows is near the model's {count} weights.": "적합에 쓰는 {rows}행이 모델의 가중치 수 {count}개에 가깝습니다."
"With little or no penalty, its loss then varies widely between tables, and is marked unreliable.":
  "벌점이 작거나 없으면 손실이 표마다 크게 달라지므로, 신뢰할 수 없다고 표시했습니다."
"Use a larger penalty, or fewer columns.": 벌점을 키우거나 열을 줄이십시오.
"{share} of the loss is in rows {0}.": "손실의 {share}가 다음 행에 있습니다: {0}."
"{share} of the loss is in row {0}.": "손실의 {share}가 다음 행에 있습니다: {0}."
"The terms are unreliable{0}: {share} of the loss is in rows {1}.":
  "각 항을 신뢰할 수 없습니다{0}. 손실의 {share}가 다음 행에 있습니다: {1}."
"The terms are unreliable{0}: {share} of the loss is in row {1}.":
  "각 항을 신뢰할 수 없습니다{0}. 손실의 {share}가 다음 행에 있습니다: {1}."
"{row} and its group, {0}": "{row} 및 그 그룹, {0}"
"{row} and its group": "{row} 및 그 그룹"
"{row} of the test table": "테스트 표의 {row}"
The intervals allow for such rows.: 구간은 그런 행을 감안한 것입니다.
Look for a mistake there.: 그곳에 잘못이 없는지 살펴보십시오.
"If there is none, the table is too small for its largest errors; the logarithm of a skewed target may help.":
  잘못이 없다면 가장 큰 오차에 비해 표가 너무 작은 것입니다. 치우친 목표값에는 로그 변환이 도움이 될 수 있습니다.
"On {0}, a subsample lacked a class, and so gave it no probability.":
  "{0}에서, 부분 표본에 어떤 클래스가 없어서 그 확률이 0이었습니다."
"Set data.stratify=true, with an N at which every subsample holds the rarest class; or use loss=brier.":
  data.stratify=true로 하고 모든 부분 표본에 가장 드문 클래스가 들어가는 N을 고르십시오. loss=brier를 써도 됩니다.
"Bootstrap samples share rows, so the variance reads too low and the bias too high.":
  "부트스트랩 표본은 행을 공유하므로 분산은 너무 낮게, 편향은 너무 높게 나옵니다."
Both are marked unreliable.: 둘 다 신뢰할 수 없다고 표시했습니다.
"To get them right, remove data.sampling=bootstrap.": 올바른 값을 얻으려면 data.sampling=bootstrap을 지우십시오.
"all_rows_loss and gain are left out, as a fit to all the training rows would take far more time or memory than this run.":
  "전체 훈련 행에 적합하려면 이 실행보다 훨씬 많은 시간이나 메모리가 들어서, all_rows_loss와 gain은 뺐습니다."
"A fit for {term} failed{0} ({1}).": "{term} 항을 위한 적합이 실패했습니다{0} ({1})."
The table does not show whether its equal rows are copies or separate cases.:
  같은 행들이 복사본인지 서로 다른 사례인지 표만으로는 알 수 없습니다.
"If they are {0}, set {setting}, with which the loss is {theirs}, and not {mine}.":
  "{0}일 경우 {setting} 설정을 쓰십시오. 그러면 손실은 {mine} 아닌 {theirs}입니다."
copies: 복사본
separate cases: 서로 다른 사례
"The column {column} looks like an identifier with several rows for each value.":
  "{column} 열은 값마다 여러 행이 있는 식별자로 보입니다."
"If you will predict for new values, set {setting}, with which the loss is {theirs}, and not {mine}.":
  "새로운 값에 대해 예측하려면 {setting} 설정을 쓰십시오. 그러면 손실은 {mine} 아닌 {theirs}입니다."
"Rows with the weight 0 are left out ({count} of them).": "가중치가 0인 행 {count}개는 뺐습니다."
"data.na also marks the target {value} as missing, in {count} rows.":
  "data.na 설정 때문에 {count}개 행의 목표값({value})도 결측으로 처리했습니다."
"If that is a real value there, give the markers by column, as in {example}.":
  "그것이 실제 값이라면 {example}처럼 결측 표시를 열마다 따로 주십시오."
"sample_weight covers only X, so the test rows count equally.":
  sample_weight는 X에만 적용되므로 테스트 행은 모두 같은 가중치를 갖습니다.
"To cover both, name a column of X and X_test.": 둘 다에 적용하려면 X와 X_test에 있는 열의 이름을 주십시오.
"groups covers only X, so the test rows are taken to be independent, and from other groups.":
  "groups는 X에만 적용되므로, 테스트 행은 서로 독립이고 다른 그룹에서 왔다고 봅니다."
"{count} of your test rows are copies of training rows, so the loss may read low.":
  "테스트 행 {count}개가 훈련 행의 복사본이어서 손실이 낮게 나올 수 있습니다."
Remove them from one of the tables.: 두 표 중 하나에서 그 행을 지우십시오.
"{count} rows are taken to be copies of other rows.": "{count}개 행을 다른 행의 복사본으로 봅니다."
"A row and its copies stay together, so that no fit is tested on a row that it saw.":
  "적합이 이미 본 행으로 테스트되지 않도록, 행과 그 복사본은 함께 묶습니다."
"If they are separate cases, set data.copies=keep.": 서로 다른 사례라면 data.copies=keep으로 설정하십시오.
"The column {column} has categories that differ only in letter case, spacing or punctuation: {spellings}.":
  "{column} 열에 대소문자, 띄어쓰기, 문장 부호만 다른 범주가 있습니다: {spellings}."
They are kept apart.: 이들은 서로 다른 범주로 둡니다.
"If they mean the same, write them alike.": 같은 뜻이라면 똑같이 적으십시오.
"In the column {column}, spellings that differ only in letter case or spacing count as one category: {spellings}.":
  "{column} 열에서 대소문자나 띄어쓰기만 다른 표기는 한 범주로 봅니다: {spellings}."
"To keep them apart, list the column in data.categorical.": 따로 두려면 그 열을 data.categorical에 넣으십시오.
"The column {column} has another whole number in each row, like an ID, and is an input.":
  "{column} 열은 ID처럼 행마다 다른 정수를 갖는데, 입력으로 쓰이고 있습니다."
"If it only names the rows, list it in data.ignore.": 행의 이름일 뿐이라면 data.ignore에 넣으십시오.
"If it is a time, name it in data.time.": 시간이라면 data.time에 지정하십시오.
"The target is an exact linear function of {columns}.": "목표값이 {columns}의 정확한 선형 함수입니다."
"If the target was computed from the inputs, there is nothing to learn: list such inputs in data.ignore.":
  "목표값을 입력에서 계산했다면 배울 것이 없습니다: 그런 입력은 data.ignore에 넣으십시오."
"The column {column} has {value} in {count} rows, far from its other values ({low} to {high}).":
  "{column} 열의 {count}개 행에 다른 값({low} ~ {high})과 동떨어진 값({value})이 있습니다."
"If it marks a missing value, set {setting}.": "결측 표시라면 {setting} 설정을 쓰십시오."
"Row {row} is the sum of the others in {columns}, and is taken as data.":
  "{row}행은 {columns} 열에서 다른 행의 합인데, 데이터로 쓰이고 있습니다."
"Row {row} is called {name}, and is taken as data.": "{row}행은 이름이 {name}인데, 데이터로 쓰이고 있습니다."
"If it sums up the table, delete it.": 합계 행이라면 지우십시오.
"In the test table, {0}.": "테스트 표에서: {0}."
"The times in {column} are ordered as numbers.": "{column} 열의 시간은 숫자로 정렬했습니다."
"The times in {column} are ordered as dates of the form {form}.":
  "{column} 열의 시간은 {form} 형식의 날짜로 정렬했습니다."
"If that is wrong, set data.time_format.": 틀렸다면 data.time_format을 설정하십시오.
